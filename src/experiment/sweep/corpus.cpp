#include "experiment/sweep/corpus.h"

#include "mgc/core/hash.h"
#include "mgc/data/screening.h"

namespace mgc {
namespace {

constexpr int audio_facts_format = 1;

// The file only saves time, so one that cannot be used counts as empty.
std::map<std::string, AudioFacts> read_audio_facts(const fs::path& path) {
  try {
    const Json json = read_json(path);
    if (json.at("format") != audio_facts_format || json.value("decoding", 1) != decoding_version)
      return {};
    return json.at("files");
  } catch (const std::exception&) {
    return {};
  }
}

}  // namespace

const Split& Corpus::split(const TrainingSettings& settings) {
  const Json key{settings.split, settings.seed, settings.taxonomy, settings.needs_validation()};
  if (!splits_.contains(key)) splits_.emplace(key, draw_split(dataset_, settings));
  return splits_.at(key);
}

SweepData::SweepData(SweepInput input, bool skip_bad, fs::path audio_facts)
    : input_(std::move(input)), skip_bad_(skip_bad), audio_facts_(std::move(audio_facts)) {
  if (Dataset* audio = std::get_if<Dataset>(&input_))
    screen_tracks(*audio, {.skip_bad = skip_bad, .known = read_audio_facts(audio_facts_)});
}

const Dataset& SweepData::dataset() const {
  return table() != nullptr ? table()->dataset : std::get<Dataset>(input_);
}

const TrackGroups& SweepData::groups() {
  if (!groups_) groups_ = groups_of(dataset(), Relations(dataset()));
  return *groups_;
}

void SweepData::remember() const {
  Json files = Json::object();
  for (const Track& track :
       table() == nullptr ? std::span(dataset().tracks) : std::span<const Track>()) {
    files[track.file_hash] = track.audio;
  }
  write_json(audio_facts_,
             {{"format", audio_facts_format}, {"decoding", decoding_version}, {"files", files}});
}

std::string SweepData::identity(const TrainingSettings& settings) {
  std::string& identity = identities_[settings.split];
  if (identity.empty()) {
    std::string content = hash_split_files(settings.split);
    if (dataset().multi_label()) content += "multi-label";
    if (dataset().is_ungrouped) content += "ungrouped";
    for (const Track& track : dataset().all_tracks()) {
      content += Json{track.id, track.label, track.group, track.partition, track.file_hash}.dump();
      for (const Bond& bond : track.bonds) content += bond.text;
    }
    identity = hash_text(content);
  }
  return identity;
}

Corpus& SweepData::corpus_for(const ExtractorFacts& model) {
  const std::pair key{model.sample_rate, model.least_samples};
  if (!corpora_.contains(key)) {
    Dataset usable = dataset();
    if (table() == nullptr)
      screen_tracks(usable, {model.sample_rate, model.least_samples, skip_bad_});
    corpora_.emplace(key, std::move(usable));
  }
  return corpora_.at(key);
}

}  // namespace mgc
