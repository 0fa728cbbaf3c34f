#include "experiment/fold_folder.h"

#include <algorithm>
#include <set>

#include "experiment/results/fields.h"
#include "mgc/core/finite.h"
#include "mgc/core/hash.h"

namespace mgc {

void fields(auto& io, FoldRecord::Member& track) {
  io("id", track.id);
  io("segments", track.segments);
  io.optional("label", track.label);
  io.optional("labels", track.labels);
}

void fields(auto& io, FoldRecord& record) {
  io("classes", record.classes);
  io.optional("taxonomy", record.taxonomy);
  io("seconds", record.seconds);
  io("epochs", record.epochs);
  io("best_epoch", record.best_epoch);
  fields(io, record.findings);
  io("train", record.train);
  io("validation", record.validation);
  io("test", record.test);
}

namespace {

constexpr const char* head_file = "head.safetensors";
constexpr int fold_format = 1;
const std::string probabilities_tensor = "probabilities";
const std::string segments_tensor = "segments";

std::vector<FoldRecord::Member> members_of(const std::vector<size_t>& tracks,
                                           const FoldClasses& classes, const Dataset& dataset,
                                           const SegmentMatrix& features) {
  std::vector<FoldRecord::Member> members;
  for (const size_t index : tracks) {
    auto& track = members.emplace_back(
        FoldRecord::Member{dataset.tracks[index].id, features.segments(index)});
    for (const int label : classes.labels[index])
      (dataset.task() == Task::tagging ? track.labels.emplace_back() : track.label) =
          classes.names[label];
  }
  return members;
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
    return has(head_file) && (record().test.empty() || has(clean_test)) &&
           (record().validation.empty() || has(validation));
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
                       const SegmentMatrix& features) {
  const std::vector<std::string>& classes = fold.classes.names;
  const Metadata metadata = metadata_for(classes);
  const Fold& roles = fold.tracks;
  write_safetensors(path_ / head_file, fold.head.state(), metadata);
  for (const auto& [role, tracks] :
       {std::pair{"validation", &roles.validation}, {"test", &roles.test}}) {
    if (tracks->empty()) continue;
    write_safetensors(path_ / fmt::format("{}.safetensors", role),
                      as_probabilities(fold.head.predict(features, *tracks, tracks == &roles.test),
                                       classes.size(), role),
                      metadata);
  }
  FoldRecord record{classes,
                    fold.classes.taxonomy,
                    fold.seconds,
                    fold.log.epochs,
                    fold.log.epochs.empty() ? std::nullopt : std::optional(fold.log.best_epoch),
                    fold.log.findings,
                    members_of(roles.train, fold.classes, dataset, features),
                    members_of(roles.validation, fold.classes, dataset, features),
                    members_of(roles.test, fold.classes, dataset, features)};
  Json json = record;
  json["format"] = fold_format;
  write_json(path_ / "fold.json", json, -1);  // a table's has many rows
  remember(std::move(record));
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
  const StoredTensors state = read_head();
  const std::vector<std::string>& classes = record().classes;
  shape.classes = static_cast<int>(classes.size());
  try {
    head.load(state, shape);
  } catch (const InputError& error) {
    throw InputError("{} is damaged: {}. Delete it to have its fold trained again.",
                     (path_ / head_file).string(), error.what());
  }
  StoredTensors file = as_probabilities(head.predict(features, tracks, /*is_test_fold=*/true),
                                        classes.size(), "degraded");
  // A stretched track has another number of them.
  StoredTensor& segments = file[segments_tensor] = {{std::ssize(tracks)}};
  for (const size_t track : tracks)
    segments.values.push_back(static_cast<float>(features.segments(track)));
  write_safetensors(path_ / test, file, metadata_for(classes));
}

StoredTensors FoldFolder::read_head() const {
  return read_safetensors(SafetensorsFile(path_ / head_file));
}

void FoldFolder::remember(FoldRecord record) const {
  std::set<std::string> untested;
  for (const auto* role : {&record.train, &record.validation}) {
    for (const FoldRecord::Member& track : *role) untested.insert(track.id);
  }
  untested_ = hash_text(to_text(untested, -1)).substr(0, 12);
  train_tracks_ = std::exchange(record.train, std::vector<FoldRecord::Member>()).size();
  record_ = std::move(record);
}

const FoldRecord& FoldFolder::record() const {
  if (record_) return *record_;
  const std::string path = path_ / "fold.json";
  const Json json = read_json(path, stored_json_limit);
  interpret_json(path, [&] {
    require_format(json.at("format"), fold_format, path);
    remember(json);
  });
  return *record_;
}

void FoldFolder::summarise(FoldResult& fold) const {
  const FoldRecord& own = record();
  std::string held_back;
  for (const FoldRecord::Member& track : own.validation) held_back += track.id + "validation";
  for (const FoldRecord::Member& track : own.test) held_back += track.id + "test";
  fold.held_back = hash_text(held_back).substr(0, 12);
  fold.untested = untested_;
  fold.train_tracks = train_tracks_;
  fold.validation_tracks = own.validation.size();
  fold.test_tracks = own.test.size();
  fold.epochs = own.epochs.size();
  fold.best_epoch = own.best_epoch;
  fold.seconds = own.seconds;
  fold.findings = own.findings;
  fold.taxonomy = own.taxonomy;
}

std::vector<Epoch> read_epochs(const fs::path& folder, const FoldResult& fold) {
  if (fold.epochs == 0 || !fs::exists(folder / fold.folder / "fold.json")) return {};
  return FoldFolder(folder / fold.folder).record().epochs;
}

FoldOutcome FoldFolder::read(const std::string& test) const {
  const std::vector<FoldRecord::Member>& tested =
      test == validation ? record().validation : record().test;
  const bool is_degraded = test != clean_test && test != validation;
  const SafetensorsFile file(path_ / test);
  const std::vector<float> values = file.read_floats(probabilities_tensor);
  const std::vector<float> counts =
      is_degraded ? file.read_floats(segments_tensor) : std::vector<float>();
  const auto require = [&](bool consistent) {
    if (!consistent) throw InputError("the files in {} do not belong together.", path_.string());
  };
  const std::vector<std::string>& names = record().classes;
  require(all_finite(values) && !tested.empty() &&
          (!is_degraded || counts.size() == tested.size()));
  FoldOutcome outcome{names, tested[0].label.empty() ? Task::tagging : Task::single_label};
  std::span<const float> rest = values;
  for (const FoldRecord::Member& track : tested) {
    std::vector<int> labels;
    for (const std::string& name :
         track.label.empty() ? std::span(track.labels) : std::span(&track.label, 1)) {
      labels.push_back(static_cast<int>(std::ranges::find(names, name) - names.begin()));
      require(labels.back() < std::ssize(names));
    }
    const auto segments = static_cast<size_t>(
        counts.empty() ? track.segments : std::lround(counts[outcome.tracks.size()]));
    require(segments <= rest.size() / names.size() && segments > 0);
    Ballot ballot(names.size());
    ballot.add(rest.first(segments * names.size()));
    rest = rest.subspan(segments * names.size());
    outcome.add(track.id, std::move(labels), ballot);
  }
  require(rest.empty());
  return outcome;
}

}  // namespace mgc
