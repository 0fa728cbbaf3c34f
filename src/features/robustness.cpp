#include "mgc/core/log.h"
#include "mgc/core/parallel.h"
#include "mgc/core/text.h"
#include "mgc/data/listing.h"
#include "mgc/features/degraded.h"

namespace mgc {
namespace {

using Use = dsp::Degradation::Use;

std::vector<dsp::NoiseRecording> read_noise_folder(const fs::path& folder) {
  if (!fs::is_directory(folder))
    throw InputError("--noise-dir needs a folder of recordings, and {} is none.", folder.string());
  const std::vector<fs::path> files = list_files(folder, is_audio_file).wanted;
  if (files.empty()) throw InputError("{} holds no audio to take noise from.", folder.string());
  std::vector<dsp::NoiseRecording> recordings(files.size());
  parallel_for(std::ssize(files), [&](int64_t index) {
    recordings[index] = {folder / files[index], examine_audio(folder / files[index])};
  });
  // So that the files' names do not matter.
  std::ranges::sort(recordings, {}, [](const auto& one) { return one.facts.recording; });
  log_info("{}: {} of noise", folder.string(), count_of(files.size(), "recording"));
  return recordings;
}

}  // namespace

Robustness::Robustness(const ProtocolSettings& settings) {
  dsp::NoiseSource noise{settings.noise_seed};
  if (!settings.noise_dir.empty()) noise.recordings = read_noise_folder(settings.noise_dir);
  noise_ = std::make_shared<dsp::NoiseSource>(std::move(noise));
  conditions_ = parse(settings.conditions, Use::testing);
}

std::vector<dsp::Degradation> Robustness::parse(const std::string& list, Use use) const {
  std::vector<dsp::Degradation> degradations = dsp::Degradation::parse_list(list, use, noise_);
  for (const dsp::Degradation& degradation : degradations) {
    if (degradation.needs_recordings() && noise_->recordings.empty())
      throw InputError(
          "{} mixes in recordings. Give their folder as --noise-dir, or use white or pink.",
          degradation.name());
  }
  return degradations;
}

std::vector<dsp::Degradation> Robustness::copies(const std::string& augment) const {
  return parse(augment, Use::training);
}

std::vector<dsp::Degradation> Robustness::all(const std::string& augment) const {
  std::vector<dsp::Degradation> all = copies(augment);
  for (const dsp::Degradation& condition : conditions_) {
    if (!std::ranges::contains(all, degradation_id(condition), degradation_id))
      all.push_back(condition);
  }
  return all;
}

void Robustness::require_possible(const std::string& augment, const Dataset& dataset,
                                  const ExtractorFacts& model) const {
  for (const dsp::Degradation& degradation : all(augment)) require_audible(degradation, model);
  std::map<std::string, const Track*> tracks;
  for (const Track& track : dataset.tracks) tracks[track.audio.recording] = &track;
  for (const dsp::NoiseRecording& recording : noise_->recordings) {
    if (const auto found = tracks.find(recording.facts.recording); found != tracks.end()) {
      throw InputError(
          "the noise {} is the track {}, so a test track could be heard in training. Keep the "
          "noise apart from the data.",
          recording.path.string(), found->second->id);
    }
  }
}

std::string augment_name(const std::string& augment) {
  std::string name;
  const std::vector<dsp::Degradation> copies = dsp::Degradation::parse_list(augment, Use::training);
  for (auto first = copies.begin(); first != copies.end();) {
    const auto end =
        std::find_if(first, copies.end(), [&](auto& one) { return one.name() != first->name(); });
    name += fmt::format("{}{}", name.empty() ? "" : ",", first->name());
    if (end - first > 1) name += fmt::format("x{}", end - first);
    first = end;
  }
  return name.empty() ? "none" : name;
}

}  // namespace mgc
