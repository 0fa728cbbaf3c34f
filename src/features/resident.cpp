#include "mgc/features/resident.h"

#include <ATen/ATen.h>

#include "features/batches.h"
#include "features/pooling.h"
#include "mgc/core/log.h"
#include "mgc/core/progress.h"
#include "mgc/core/text.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

class ResidentFeatures : public FeatureSource {
 public:
  ResidentFeatures(const Manifest& manifest, Layer own, const at::Tensor& rows,
                   std::vector<int64_t> offsets) {
    layer = own.name();
    identity = identity_of(manifest, own);
    Provenance made = manifest;
    made.layers = {own};
    form = form_of({made});
    matrix_ = {.width = rows.size(1),
               .offsets = std::move(offsets),
               .form = form,
               .first_fetched = 0,
               .fetch =
                   [rows](int64_t first, std::span<float> values) {
                     const at::Tensor to = nn::view_of(values, rows.size(1));
                     to.copy_(nn::to_host(rows.narrow(0, first, to.size(0))));
                   },
               .on_device = std::make_shared<at::Tensor>(rows)};
  }

  [[nodiscard]] size_t tracks() const override { return matrix_.offsets.size() - 1; }

  [[nodiscard]] std::vector<TrackRows> open(size_t track) const override {
    return {{{matrix_.rows_of(track), matrix_.width},
             "the audio",
             [this, track](std::span<float> to) { matrix_.read(matrix_.offsets[track], to); },
             [this, track](int64_t pieces) {
               Pooler pooler({matrix_.rows_of(track), matrix_.width}, pieces);
               pooler.add(
                   matrix_.on_device->narrow(0, matrix_.offsets[track], matrix_.rows_of(track)));
               return pooler.finish();
             }}};
  }

  [[nodiscard]] SegmentMatrix load_onto(nn::Device /*device*/) const override { return matrix_; }

 private:
  SegmentMatrix matrix_;
};

}  // namespace

std::map<Layer, Features> extract_onto(nn::Device device, const Manifest& manifest,
                                       Extractor& extractor, AudioCache* cache) try {
  const ExtractorFacts& facts = extractor.facts();
  std::vector<Extractor::Source> sources;
  for (const Track& track : manifest.dataset.tracks)
    sources.push_back({.track = track, .cache = cache});
  std::map<Layer, std::vector<int64_t>> offsets;
  std::map<Layer, at::Tensor> layers;
  uint64_t bytes = 0;
  for (const Layer layer : manifest.layers) {
    std::vector<int64_t>& own = offsets[layer] = {0};
    for (const Extractor::Source& source : sources)
      own.push_back(own.back() + extractor.count_segments(source, layer));
    layers[layer] =
        at::empty({own.back(), facts.width_of(layer)},
                  at::device(nn::torch_device(device)).dtype(facts.half ? at::kHalf : at::kFloat));
    bytes += layers[layer].nbytes();
  }
  log_info("extracting {} into the memory of {}: {}", count_of(sources.size(), "track"),
           device.name(), format_bytes(bytes));
  extractor.load({manifest.layers});
  Progress progress("extracting", offsets[manifest.layers.back()].back());
  for_each_batch(extractor, sources, [&](const std::vector<size_t>& positions) {
    std::vector<Extractor::Source> own;
    std::vector<Extractor::Sink> sinks;
    for (const size_t track : positions) {
      own.push_back(sources[track]);
      sinks.emplace_back(
          [&, track, done = std::map<Layer, int64_t>()](const Extractor::Piece& piece) mutable {
            const int64_t count = piece.segments.size(0);
            const int64_t row = offsets.at(piece.layer)[track] + done[piece.layer];
            layers.at(piece.layer).narrow(0, row, count).copy_(piece.segments);
            done[piece.layer] += count;
            if (piece.layer == manifest.layers.back()) progress.advance(count);
          });
    }
    extractor.extract_batch(own, sinks);
  });
  extractor.unload();
  std::map<Layer, Features> features;
  for (const auto& [layer, rows] : layers) {
    if (!std::isfinite(nn::largest_magnitude(rows))) return {};
    features[layer] = std::make_shared<ResidentFeatures>(manifest, layer, rows, offsets[layer]);
  }
  return features;
} catch (const c10::OutOfMemoryError&) {
  return {};
}

}  // namespace mgc
