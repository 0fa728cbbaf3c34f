#include "mgc/classifiers/projection.h"

#include <ATen/ATen.h>

#include <ranges>

#include "classifiers/scaler.h"
#include "mgc/core/random.h"
#include "mgc/io/json.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

constexpr size_t most_tracks = 1000;
constexpr int64_t most_components = 30;
constexpr const char* file_name = "projection.safetensors";

// By a randomised SVD (Halko and others, 2011).
at::Tensor principal_components(const at::Tensor& rows, Random& random) {
  const at::Tensor x = rows - rows.mean(0);
  const int64_t count = std::min({most_components, x.size(0), x.size(1)});
  std::vector<float> noise(static_cast<size_t>(x.size(0) * count));
  random.fill_normal(noise);
  at::Tensor basis = nn::view_of(noise, count);
  for (int round = 0; round < 3; ++round) basis = std::get<0>(at::linalg_qr(x.mm(x.t().mm(basis))));
  const auto [left, sizes, right] = at::linalg_svd(basis.t().mm(x), /*full_matrices=*/false);
  return (basis.mm(left) * sizes).contiguous();
}

}  // namespace

void write_projection(const fs::path& folder, const SegmentMatrix& features,
                      const std::vector<std::vector<int>>& labels,
                      const std::vector<std::string>& classes) {
  Random random(0, "projection");
  std::vector<LabelledTrack> sample;
  std::vector<size_t> counts(classes.size());
  for (const std::vector<int>& own : labels) {
    sample.push_back({sample.size()});
    for (const int label : own) ++counts[label];
  }
  random.shuffle(sample);
  sample.resize(std::min(sample.size(), most_tracks));

  const Scaler scaler(features, sample, /*standardise=*/true);
  const SegmentMatrix scaled = scaler.view(features);
  std::vector<at::Tensor> means;
  Json about;
  for (std::vector<float> room; const LabelledTrack& one : sample) {
    means.push_back(nn::view_of(scaled.values_of(one.track, room), features.width).mean(0));
    const std::vector<int>& own = labels[one.track];
    about["genres"].push_back(
        own.empty() ? ""
                    : classes[std::ranges::max(own, {}, [&](int label) { return counts[label]; })]);
  }
  const at::Tensor components = principal_components(at::stack(means).nan_to_num_(0, 0, 0), random);
  write_safetensors(
      folder / file_name,
      {{"components",
        {components.sizes().vec(), std::ranges::to<std::vector>(nn::values_of(components))}}},
      {{"mgc_format", "1"}, {"tracks", about.dump()}});
}

Projection read_projection(const fs::path& folder) {
  const fs::path path = folder / file_name;
  if (!fs::exists(path)) return {};
  const SafetensorsFile file(path);
  Projection projection{file.read_floats("components")};
  interpret_json(path, [&] {
    parse_json(file.metadata("tracks"), path).at("genres").get_to(projection.genres);
  });
  if (projection.genres.size() > most_tracks ||
      std::ssize(projection.genres) != file.at("components").shape.at(0))
    throw InputError("{} is damaged. Delete it.", path.string());
  return projection;
}

}  // namespace mgc
