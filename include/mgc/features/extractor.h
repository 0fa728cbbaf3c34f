#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "mgc/data/dataset.h"
#include "mgc/encoders/layer.h"
#include "mgc/io/json.h"
#include "mgc/nn/device.h"

namespace mgc {

struct ExtractorSettings {
  std::string model;
  std::string layers = "final";
  /// Longer audio is encoded in windows. GTZAN's longest track has 30.65 s.
  double window_seconds = 31;
  /// The published protocol for AST: its first window alone, with the tokens that are only padding.
  bool ast_first_window = false;
};

struct ExtractorFacts {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  std::string model;
  std::string revision;
  /// All that the values depend on, the audio aside.
  Json recipe;
  int sample_rate = 0;
  int64_t least_samples = 0;
  int64_t width = 0;
  /// The wanted layers, ascending.
  std::vector<Layer> layers;
  /// Layers, deepest first, whose stored features can take the place of the audio.
  std::vector<Layer> possible_starts;
  int tracks_at_once = 1;
};

/// Turns a waveform into segments.
class Extractor {
 public:
  /// Takes some of a layer's segments, as whole rows. Calls for one track come in order of time.
  using Sink = std::function<void(Layer, std::span<const float>)>;

  virtual ~Extractor() = default;
  [[nodiscard]] virtual const ExtractorFacts& facts() const = 0;
  /// How many segments to expect, for the check of disk space.
  [[nodiscard]] virtual int64_t count_segments(const Track& track) const = 0;
  /// Loads what is needed to go on from `start`, or from the audio.
  virtual void load(std::optional<Layer> start) = 0;
  /// `stored` is the track's file of the `start` layer, if there is one. Threads may share the
  /// call.
  virtual void extract(const Track& track, const std::optional<fs::path>& stored,
                       const Sink& sink) const = 0;
};

/// Finds the model, downloading it if need be, and checks the settings against it.
std::unique_ptr<Extractor> make_extractor(const ExtractorSettings& settings, nn::Device device);

}  // namespace mgc
