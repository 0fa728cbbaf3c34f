#include "experiment/fold_folder.h"

#include <algorithm>

#include "mgc/core/finite.h"

namespace mgc {
namespace {

constexpr int fold_format = 1;
const std::string probabilities_tensor = "probabilities";

}  // namespace

bool FoldFolder::finished() const {
  try {
    for (const char* name : {"head.safetensors", "validation.safetensors", "test.safetensors"}) {
      const SafetensorsFile whole(path_ / name);
    }
    return read_description().contains("test");
  } catch (const InputError&) {
    return false;
  }
}

void FoldFolder::write(const Classifier& head, const TrainingLog& log, const Dataset& dataset,
                       const Fold& fold, const SegmentMatrix& features) const {
  const std::vector<std::string> classes = dataset.classes();
  const Metadata metadata{{"mgc_format", std::to_string(fold_format)},
                          {"classes", Json(classes).dump()}};
  Json description{{"format", fold_format}, {"classes", classes}, {"best_epoch", log.best_epoch}};
  for (const Epoch& epoch : log.epochs) {
    description["epochs"].push_back({{"train_loss", epoch.train_loss},
                                     {"validation_loss", epoch.validation_loss},
                                     {"validation_accuracy", epoch.validation_accuracy},
                                     {"seconds", epoch.seconds}});
  }
  head.save(path_ / "head.safetensors", metadata);
  for (const auto& [role, tracks] :
       {std::pair{"train", &fold.train}, {"validation", &fold.validation}, {"test", &fold.test}}) {
    for (const size_t index : *tracks) {
      const Track& track = dataset.tracks[index];
      description[role].push_back(
          {{"id", track.id}, {"label", track.label}, {"segments", features.segments(index)}});
    }
    if (tracks == &fold.train) continue;
    const std::vector<float> values =
        tracks == &fold.test ? head.test(features, *tracks) : head.predict(features, *tracks);
    if (!all_finite(values))
      throw InputError("the head overflows on the {} tracks. Scale the features.", role);
    const Shape shape{std::ssize(values) / std::ssize(classes), std::ssize(classes)};
    write_safetensors(path_ / fmt::format("{}.safetensors", role),
                      {{probabilities_tensor, shape, values}}, metadata);
  }
  write_json(path_ / "fold.json", description);
}

Json FoldFolder::read_description() const {
  const fs::path path = path_ / "fold.json";
  Json description = read_json(path);
  interpret_json(path.string(),
                 [&] { require_format(description.at("format"), fold_format, path.string()); });
  return description;
}

Json FoldFolder::summary() const {
  const Json description = read_description();
  double seconds = 0;
  for (const Json& epoch : description.at("epochs")) seconds += epoch.at("seconds").get<double>();
  return {{"train_tracks", description.at("train").size()},
          {"validation_tracks", description.at("validation").size()},
          {"test_tracks", description.at("test").size()},
          {"epochs", description.at("epochs").size()},
          {"best_epoch", description.at("best_epoch")},
          {"seconds", seconds}};
}

void FoldFolder::add_test_tracks(Evaluation& evaluation, size_t classes, int fold) const {
  const Json description = read_description();
  const std::vector<float> values =
      SafetensorsFile(path_ / "test.safetensors").read_floats(probabilities_tensor);
  std::span<const float> rest = values;
  const auto require = [&](bool consistent) {
    if (!consistent) throw InputError("the files in {} do not belong together.", path_.string());
  };
  require(all_finite(values));
  interpret_json((path_ / "fold.json").string(), [&] {
    const Json& names = description.at("classes");
    std::vector<double> row(classes);
    for (const Json& track : description.at("test")) {
      const auto label = static_cast<size_t>(
          std::find(names.begin(), names.end(), track.at("label")) - names.begin());
      const auto segments = track.at("segments").get<size_t>();
      require(names.size() == classes && label < classes && segments <= rest.size() / classes);
      const size_t handle = evaluation.add_track(track.at("id"), static_cast<int>(label), fold);
      for (size_t segment = 0; segment < segments; ++segment, rest = rest.subspan(classes)) {
        std::copy_n(rest.begin(), classes, row.begin());
        evaluation.add_segment(handle, row);
      }
    }
  });
  require(rest.empty());
}

}  // namespace mgc
