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

/// Whether it is a folder or a file of embeddings that were made elsewhere.
bool is_from_elsewhere(const FeatureSettings& settings);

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
  /// For one track.
  [[nodiscard]] uint64_t pooled_bytes(Layer layer, int64_t pieces) const {
    return static_cast<uint64_t>(pieces * 2 * width_of(layer)) * sizeof(float);
  }
};

/// A recipe without what differs from one processor to the next, which is only rounding.
Json on_any_processor(Json recipe);

/// Refuses a degradation that would leave such features as they are.
void require_audible(const dsp::Degradation& degradation, const ExtractorFacts& facts);

[[noreturn]] void fail_not_finite(const ExtractorFacts& facts, Layer layer, const Track& track);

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

    /// Returns whether they are all finite.
    [[nodiscard]] bool append_segments_to(std::vector<float>& values) const;
  };
  /// Calls for one track come in order of time, and then of layer.
  using Sink = std::function<void(const Piece&)>;

  virtual ~Extractor() = default;
  [[nodiscard]] const ExtractorFacts& facts() const { return facts_; }

  /// From now on, only the start of each track counts.
  void hear_at_most(double seconds);

  /// Embeddings that were made elsewhere must find their tracks before they are extracted.
  virtual void match(const Dataset& /*dataset*/) {}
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

 protected:
  explicit Extractor(const Provenance& made = {}) : facts_{made} {}

  ExtractorFacts facts_;

 private:
  int64_t most_samples_ = std::numeric_limits<int64_t>::max();
};

/// Finds the model, downloading it if need be, and checks the settings against it. The precision
/// is that of the settings.
std::unique_ptr<Extractor> make_extractor(const FeatureSettings& settings, nn::Device device,
                                          Download download = Download::if_missing);

}  // namespace mgc
