#include <cmath>

#include "features/extractors.h"
#include "features/track_reader.h"
#include "mgc/dsp/descriptors.h"
#include "mgc/io/named_options.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

class HandcraftedExtractor : public Extractor {
 public:
  explicit HandcraftedExtractor(const FeatureSettings& settings)
      : Extractor({"handcrafted", {}, std::ssize(dsp::descriptor_names()), {Layer::final()}}),
        clip_(std::llround(settings.clip * dsp::descriptor_rate)),
        resampling_{dsp::descriptor_rate, filters_by_name().at(resolve_resampler(settings))} {
    facts_.sample_rate = dsp::descriptor_rate;
    facts_.calls_at_once = 64;
    // Raise `implementation` with any change that alters the values by more than rounding.
    facts_.recipe = {
        {"backend", "handcrafted"},
        {"implementation", 1},
        {"preprocessing", {{"sample_rate", dsp::descriptor_rate}, {"clip_seconds", settings.clip}}},
        {"resampler", recipe_name(resampling_.filter)},
        {"columns", dsp::descriptor_names()}};
  }

  // What is left at the end is a clip if it is at least half as long as one.
  [[nodiscard]] int64_t count_segments(const Source& source, Layer /*layer*/) const override {
    return clip_ == 0 ? 1 : std::max<int64_t>(1, (length_of(source) + clip_ / 2) / clip_);
  }

  // There are no weights.
  void load(const Pass& /*pass*/) override {}
  void unload() override {}

  void extract(const Source& source, const Sink& sink) const override {
    std::optional<TrackReader> reader(std::in_place, source, resampling_);
    std::vector<float> values;
    if (clip_ == 0) {
      values = dsp::describe(length_of(source), [&, opened = false]() mutable {
        if (std::exchange(opened, true)) reader.emplace(source, resampling_);
        return [&](const Window& window) { return reader->read(window); };
      });
    }
    for (int64_t index = 0; clip_ > 0 && index < count_segments(source, Layer::final()); ++index) {
      const std::vector<float> clip =
          reader->read({index * clip_, std::min(length_of(source), (index + 1) * clip_)});
      const auto cut = [&](const Window& window) {
        return std::vector(clip.begin() + window.begin, clip.begin() + window.end);
      };
      std::ranges::copy(dsp::describe(std::ssize(clip), [&] { return cut; }),
                        std::back_inserter(values));
    }
    reader->require_unchanged();
    const at::Tensor rows = nn::view_of(values, facts_.width);
    sink({Layer::final(), rows, rows});
  }

 private:
  int64_t clip_;
  Resampling resampling_;
};

}  // namespace

std::unique_ptr<Extractor> make_handcrafted_extractor(const FeatureSettings& settings) {
  NamedOptions options("model", settings.model);
  FeatureSettings resolved = settings;
  resolved.clip = options.number("clip", settings.clip, 0, 600);
  static_cast<void>(options.finish());
  if (resolved.clip > 0 && resolved.clip < 0.1)
    throw InputError("--clip must be at least 0.1 s, or 0 for whole tracks.");
  return std::make_unique<HandcraftedExtractor>(resolved);
}

}  // namespace mgc
