#include "experiment/fold_folder.h"

#include <algorithm>

#include "mgc/core/finite.h"

namespace mgc {
namespace {

constexpr int fold_format = 1;
const std::string probabilities_tensor = "probabilities";

Json describe_tracks(const std::vector<size_t>& tracks, const FoldClasses& classes,
                     const Dataset& dataset, const SegmentMatrix& features) {
  Json list = Json::array();
  for (const size_t index : tracks) {
    Json& track = list.emplace_back();
    track["id"] = dataset.tracks[index].id;
    track["segments"] = features.segments(index);
    for (const int label : classes.labels[index]) {
      if (dataset.multi_label()) {
        track["labels"].push_back(classes.names[label]);
      } else {
        track["label"] = classes.names[label];
      }
    }
  }
  return list;
}

Json summarise_fold(const Json& description) {
  double in_epochs = 0;
  for (const Json& epoch : description.at("epochs")) in_epochs += epoch.at("seconds").get<double>();
  Json summary{{"train_tracks", description.at("train").size()},
               {"validation_tracks", description.at("validation").size()},
               {"test_tracks", description.at("test").size()},
               {"epochs", description.at("epochs").size()},
               {"best_epoch", description.at("best_epoch")},
               {"seconds", description.value("seconds", in_epochs)}};
  if (description.contains("taxonomy")) summary["taxonomy"] = description["taxonomy"];
  return summary;
}

}  // namespace

bool FoldFolder::finished() const {
  try {
    const Json description = read_description();
    for (const std::string name : {"head", "validation", "test"}) {
      if (name != "validation" || !description.value(name, Json()).empty())
        const SafetensorsFile whole(path_ / (name + ".safetensors"));
    }
    return description.contains("test");
  } catch (const InputError&) {
    return false;
  }
}

void FoldFolder::write(const TrainedFold& fold, const Dataset& dataset,
                       const SegmentMatrix& features) const {
  const std::vector<std::string>& classes = fold.classes.names;
  const Metadata metadata{{"mgc_format", std::to_string(fold_format)},
                          {"classes", Json(classes).dump()}};
  Json description{{"format", fold_format},
                   {"classes", classes},
                   {"seconds", fold.seconds},
                   {"epochs", Json::array()},
                   {"best_epoch", fold.log.epochs.empty() ? Json() : Json(fold.log.best_epoch)}};
  if (!fold.classes.taxonomy.is_null()) description["taxonomy"] = fold.classes.taxonomy;
  for (const Epoch& epoch : fold.log.epochs) {
    description["epochs"].push_back({{"train_loss", epoch.train_loss},
                                     {"validation_loss", epoch.validation_loss},
                                     {"validation_accuracy", epoch.validation_accuracy},
                                     {"seconds", epoch.seconds}});
  }
  write_safetensors(path_ / "head.safetensors", fold.head.state(), metadata);
  const Fold& roles = fold.tracks;
  for (const auto& [role, tracks] : {std::pair{"train", &roles.train},
                                     {"validation", &roles.validation},
                                     {"test", &roles.test}}) {
    description[role] = describe_tracks(*tracks, fold.classes, dataset, features);
    if (tracks == &roles.train || tracks->empty()) continue;
    StoredTensors file;
    auto& [shape, values, bytes] = file[probabilities_tensor];
    values = tracks == &roles.test ? fold.head.test(features, *tracks)
                                   : fold.head.predict(features, *tracks);
    if (!all_finite(values))
      throw InputError("the head overflows on the {} tracks. Scale the features.", role);
    shape = {std::ssize(values) / std::ssize(classes), std::ssize(classes)};
    write_safetensors(path_ / fmt::format("{}.safetensors", role), file, metadata);
  }
  write_file(path_ / "fold.json", to_text(description, -1));  // a table's has many rows
}

Json FoldFolder::read_description() const {
  const fs::path path = path_ / "fold.json";
  Json description = read_json(path);
  interpret_json(path.string(),
                 [&] { require_format(description.at("format"), fold_format, path.string()); });
  return description;
}

StoredFold FoldFolder::read(int repeat, int fold) const {
  const Json description = read_description();
  const std::vector<float> values =
      SafetensorsFile(path_ / "test.safetensors").read_floats(probabilities_tensor);
  const auto require = [&](bool consistent) {
    if (!consistent) throw InputError("the files in {} do not belong together.", path_.string());
  };
  require(all_finite(values));
  return interpret_json((path_ / "fold.json").string(), [&] {
    const Json& tested = description.at("test");
    FoldOutcome outcome(description.at("classes"), tested.at(0).contains("labels"), repeat, fold);
    const std::vector<std::string>& names = outcome.classes;
    std::vector<double> row(names.size());
    std::span<const float> rest = values;
    for (const Json& track : tested) {
      std::vector<int> labels;
      // Iterating over a single value gives that value.
      for (const Json& name : track.at(outcome.multi_label ? "labels" : "label")) {
        labels.push_back(
            static_cast<int>(std::ranges::find(names, name.get<std::string>()) - names.begin()));
        require(labels.back() < std::ssize(names));
      }
      const auto segments = track.at("segments").get<size_t>();
      require(!labels.empty() && segments <= rest.size() / row.size());
      Ballot ballot(row.size());
      for (size_t segment = 0; segment < segments; ++segment, rest = rest.subspan(row.size())) {
        std::copy_n(rest.begin(), row.size(), row.begin());
        ballot.add(row);
      }
      outcome.add(track.at("id"), std::move(labels), ballot);
    }
    require(rest.empty());
    return StoredFold{summarise_fold(description), std::move(outcome)};
  });
}

}  // namespace mgc
