#include "mgc/data/screening.h"

#include <algorithm>
#include <climits>

#include "mgc/audio/resampler.h"
#include "mgc/core/error.h"
#include "mgc/core/log.h"
#include "mgc/core/parallel.h"
#include "mgc/core/progress.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

void screen_track(Track& track, const Screening& screening) {
  if (fs::path(track.id).filename().native().size() > NAME_MAX - std::size(".safetensors") + 1) {
    throw InputError("{} has a name of over 243 bytes, too long for its features' file.",
                     track.source.string());
  }
  if (track.file_hash.empty()) {
    track.file_hash = hash_file(track.source);
    const auto known = screening.known.find(track.file_hash);
    track.audio = known != screening.known.end() ? known->second : examine_audio(track.source);
  }
  const int64_t samples = track_length(track, screening.rate);
  if (samples < screening.least_samples) {
    throw InputError("{} is too short: {} samples at {} Hz, and the model needs at least {}.",
                     track.source.string(), samples, screening.rate, screening.least_samples);
  }
}

}  // namespace

void screen_tracks(Dataset& dataset, const Screening& screening) {
  std::vector<Track>& tracks = dataset.tracks;
  {
    Progress progress("checking audio", std::ssize(tracks));
    parallel_for(std::ssize(tracks), [&](int64_t index) {
      try {
        screen_track(tracks[index], screening);
      } catch (const InputError& error) {
        tracks[index].fault = error.what();
      }
      progress.advance();
    });
  }
  const auto bad = std::stable_partition(tracks.begin(), tracks.end(),
                                         [](const Track& track) { return track.fault.empty(); });
  const auto count = static_cast<size_t>(tracks.end() - bad);
  if (count == 0) return;
  std::string faults;
  for (auto track = bad; track != tracks.end(); ++track) faults += "\n  " + track->fault;
  if (count == tracks.size()) throw InputError("no file can be used:{}", faults);
  if (!screening.skip_bad) {
    const std::string_view them = count == 1 ? "it" : "them";
    throw InputError(
        "{} of {} files cannot be used:{}\nReplace {}, or pass --skip-bad to leave {} out.", count,
        tracks.size(), faults, them, them);
  }
  log_warning("left out {}:{}", count_of(count, "bad file"), faults);
  dataset.skipped.insert(dataset.skipped.end(), bad, tracks.end());
  tracks.erase(bad, tracks.end());
}

std::unique_ptr<AudioStream> open_track(const Track& track, Resampling to) {
  return resampled(open_audio(track.source), to);
}

int64_t track_length(const Track& track, int rate) {
  return resampled_length(track.audio.samples, track.audio.rate, rate);
}

}  // namespace mgc
