#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "mgc/data/audio_cache.h"
#include "mgc/dsp/degradation.h"
#include "mgc/encoders/model_files.h"
#include "mgc/features/store.h"
#include "mgc/nn/device.h"

namespace mgc {

bool is_handcrafted(const FeatureSettings& settings);
/// Whether the model is one of mgc's own extractors, which have no weights and no layers.
bool is_built_in(const FeatureSettings& settings);

/// The name of the filter that `settings.resampler` stands for.
std::string resolve_resampler(const FeatureSettings& settings);

/// Its layers are all that the model offers.
struct ExtractorFacts : Provenance {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  /// False if Download::settings left them on the hub. The recipe then means nothing.
  bool has_weights = true;
  int sample_rate = 0;
  int64_t least_samples = 1;
  /// Whether the values are rounded to float16 wherever that can hold them.
  bool half = false;
  /// Whether a Pass may have a `start`.
  bool resumable = false;
  /// Whether a layer's state holds more than its segments: AST's and Whisper's have the tokens of
  /// the padding, which later blocks attend to.
  bool state_exceeds_segments = false;
  /// How many calls of `extract_batch` are worth running at a time, and how many tracks in each.
  int calls_at_once = 1;
  size_t tracks_in_batch = 1;
  /// Whether the audio becomes a spectrogram on its way, which can be masked.
  bool has_spectrogram = false;
  /// Whether a window's segments are in order of time, as patches are not.
  bool is_in_order = true;

  /// On disk.
  [[nodiscard]] uint64_t row_bytes(Layer layer) const {
    return static_cast<uint64_t>(width_of(layer)) * (half ? 2 : 4);
  }
};

/// A recipe without what differs from one processor to the next, which is only rounding.
Json on_any_processor(Json recipe);

/// Refuses a degradation that would leave such features as they are.
void require_audible(const dsp::Degradation& degradation, const ExtractorFacts& facts);

/// Turns a waveform into segments.
class Extractor {
 public:
  struct Source {
    const Track& track;
    const dsp::Degradation* degradation = nullptr;
    /// The track's state at the pass's `start`, if it has one.
    std::optional<fs::path> stored;
    AudioCache* cache = nullptr;
    /// In place of the track's file, its samples.
    std::span<const float> samples;
  };
  /// Float32 rows of one layer, on the extractor's device.
  struct Piece {
    Layer layer;
    const at::Tensor& segments;
    const at::Tensor& state;

    void append_segments_to(std::vector<float>& values) const;
  };
  /// Calls for one track come in order of time, and then of layer.
  using Sink = std::function<void(const Piece&)>;

  virtual ~Extractor() = default;
  [[nodiscard]] virtual const ExtractorFacts& facts() const = 0;
  /// How many segments to expect, for the check of disk space.
  [[nodiscard]] virtual int64_t count_segments(const Source& source, Layer layer) const = 0;
  /// The same for the rows of a state that a pass can start from.
  [[nodiscard]] virtual int64_t count_state_rows(const Source& source) const {
    return count_segments(source, facts().layers[0]);
  }
  /// Loads the weights that `pass` needs, in place of any others.
  virtual void load(const Pass& pass) = 0;
  virtual void unload() = 0;
  /// Runs the loaded pass. Threads may share the call.
  virtual void extract(const Source& source, const Sink& sink) const = 0;
  /// The same for several tracks, each with its sink.
  virtual void extract_batch(std::span<const Source> sources, std::span<const Sink> sinks) const {
    for (size_t index = 0; index < sources.size(); ++index) extract(sources[index], sinks[index]);
  }

  /// In samples at the extractor's rate. A track that is sped up too far is padded with silence.
  [[nodiscard]] int64_t length_of(const Source& source) const;
};

/// Finds the model, downloading it if need be, and checks the settings against it. The precision
/// is that of the settings.
std::unique_ptr<Extractor> make_extractor(const FeatureSettings& settings, nn::Device device,
                                          Download download = Download::if_missing);

}  // namespace mgc
