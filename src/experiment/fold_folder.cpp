#include "experiment/fold_folder.h"

#include <algorithm>
#include <set>

#include "mgc/core/finite.h"
#include "mgc/core/hash.h"

namespace mgc {
namespace {

constexpr const char* head_file = "head.safetensors";
constexpr int fold_format = 1;
const std::string probabilities_tensor = "probabilities";
const std::string segments_tensor = "segments";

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
  std::string held_back;
  for (const char* role : {"validation", "test"}) {
    for (const Json& track : description.at(role))
      held_back += track.at("id").get<std::string>() + role;
  }
  summary["held_back"] = hash_text(held_back).substr(0, 12);
  std::set<std::string> untested;
  for (const char* role : {"train", "validation"}) {
    for (const Json& track : description.at(role))
      untested.insert(track.at("id").get<std::string>());
  }
  summary["untested"] = hash_text(to_text(untested, -1)).substr(0, 12);
  for (const char* key : {"parameters", "taxonomy", "layer_weights", "search"}) {
    if (description.contains(key)) summary[key] = description[key];
  }
  return summary;
}

std::vector<fs::path> files_in(const fs::path& folder) {
  std::error_code no_folder;
  return {fs::directory_iterator(folder, no_folder), {}};
}

Metadata metadata_for(const Json& classes) {
  return {{"mgc_format", std::to_string(fold_format)}, {"classes", classes.dump()}};
}

StoredTensors as_probabilities(std::vector<float> values, size_t classes, std::string_view role) {
  if (!all_finite(values))
    throw InputError("the head overflows on the {} tracks. Scale the features.", role);
  const auto width = static_cast<int64_t>(classes);
  StoredTensors file;
  file[probabilities_tensor] = {{std::ssize(values) / width, width}, std::move(values)};
  return file;
}

}  // namespace

bool FoldFolder::finished() const {
  try {
    const Json& description = read_description();
    return description.contains("test") && has(head_file) && has(clean_test) &&
           (description.value("validation", Json()).empty() || has(validation));
  } catch (const InputError&) {
    return false;
  }
}

bool FoldFolder::has(const std::string& test) const {
  try {
    const SafetensorsFile whole(path_ / test);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

void FoldFolder::write(const TrainedFold& fold, const Dataset& dataset,
                       const SegmentMatrix& features) const {
  const std::vector<std::string>& classes = fold.classes.names;
  const Metadata metadata = metadata_for(classes);
  Json description{{"format", fold_format},
                   {"classes", classes},
                   {"seconds", fold.seconds},
                   {"epochs", fold.log.epochs},
                   {"best_epoch", fold.log.epochs.empty() ? Json() : Json(fold.log.best_epoch)}};
  if (!fold.classes.taxonomy.is_null()) description["taxonomy"] = fold.classes.taxonomy;
  if (!fold.log.findings.is_null()) description.update(fold.log.findings);
  if (fold.log.parameters > 0) description["parameters"] = fold.log.parameters;
  write_safetensors(path_ / head_file, fold.head.state(), metadata);
  const Fold& roles = fold.tracks;
  for (const auto& [role, tracks] : {std::pair{"train", &roles.train},
                                     {"validation", &roles.validation},
                                     {"test", &roles.test}}) {
    description[role] = describe_tracks(*tracks, fold.classes, dataset, features);
    if (tracks == &roles.train || tracks->empty()) continue;
    write_safetensors(path_ / fmt::format("{}.safetensors", role),
                      as_probabilities(tracks == &roles.test ? fold.head.test(features, *tracks)
                                                             : fold.head.predict(features, *tracks),
                                       classes.size(), role),
                      metadata);
  }
  write_file(path_ / "fold.json", to_text(description, -1));  // a table's has many rows
  std::error_code in_use;  // by another process that trains the same fold
  for (const fs::path& file : files_in(checkpoint().parent_path())) {
    if (file.stem().string().starts_with(checkpoint().filename().string()))
      fs::remove(file, in_use);
  }
  fs::remove(checkpoint().parent_path(), in_use);
}

void FoldFolder::forget_tests() const {
  for (const fs::path& file : files_in(path_)) {
    if (file.filename().string().starts_with("test-") && is_own_tensor_file(file)) fs::remove(file);
  }
}

void FoldFolder::test_again(Classifier& head, HeadShape shape, const SegmentMatrix& features,
                            const std::vector<size_t>& tracks, const std::string& test) const {
  const auto [state, classes] = read_head();
  shape.classes = static_cast<int>(classes.size());
  try {
    head.load(state, shape);
  } catch (const InputError& error) {
    throw InputError("{} is damaged: {}. Delete it to have its fold trained again.",
                     (path_ / head_file).string(), error.what());
  }
  StoredTensors file = as_probabilities(head.test(features, tracks), classes.size(), "degraded");
  // A stretched track has another number of them.
  StoredTensor& segments = file[segments_tensor] = {{std::ssize(tracks)}};
  for (const size_t track : tracks)
    segments.values.push_back(static_cast<float>(features.segments(track)));
  write_safetensors(path_ / test, file, metadata_for(classes));
}

FoldFolder::StoredHead FoldFolder::read_head() const {
  return {read_safetensors(SafetensorsFile(path_ / head_file)),
          read_description().value("classes", Json())};
}

const Json& FoldFolder::read_description() const {
  if (!description_.is_null()) return description_;
  const fs::path path = path_ / "fold.json";
  Json description = read_json(path);
  interpret_json(path.string(),
                 [&] { require_format(description.at("format"), fold_format, path.string()); });
  return description_ = std::move(description);
}

Json FoldFolder::summary() const {
  return interpret_json((path_ / "fold.json").string(),
                        [&] { return summarise_fold(read_description()); });
}

FoldOutcome FoldFolder::read(int repeat, int fold, const std::string& test) const {
  const Json& description = read_description();
  const bool is_degraded = test != clean_test && test != validation;
  const SafetensorsFile file(path_ / test);
  const std::vector<float> values = file.read_floats(probabilities_tensor);
  const std::vector<float> counts =
      is_degraded ? file.read_floats(segments_tensor) : std::vector<float>();
  const auto require = [&](bool consistent) {
    if (!consistent) throw InputError("the files in {} do not belong together.", path_.string());
  };
  require(all_finite(values));
  return interpret_json((path_ / "fold.json").string(), [&] {
    const Json& tested = description.at(test == validation ? "validation" : "test");
    FoldOutcome outcome(description.at("classes"), tested.at(0).contains("labels"), repeat, fold);
    require(!is_degraded || counts.size() == tested.size());
    const std::vector<std::string>& names = outcome.classes;
    std::span<const float> rest = values;
    for (const Json& track : tested) {
      std::vector<int> labels;
      // Iterating over a single value gives that value.
      for (const Json& name : track.at(outcome.multi_label ? "labels" : "label")) {
        labels.push_back(
            static_cast<int>(std::ranges::find(names, name.get<std::string>()) - names.begin()));
        require(labels.back() < std::ssize(names));
      }
      const auto segments = counts.empty()
                                ? track.at("segments").get<size_t>()
                                : static_cast<size_t>(std::lround(counts[outcome.tracks.size()]));
      require(!labels.empty() && segments <= rest.size() / names.size() && segments > 0);
      Ballot ballot(names.size());
      ballot.add(rest.first(segments * names.size()));
      rest = rest.subspan(segments * names.size());
      outcome.add(track.at("id"), std::move(labels), ballot);
    }
    require(rest.empty());
    return outcome;
  });
}

}  // namespace mgc
