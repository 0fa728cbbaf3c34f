#include "mgc/data/screening.h"

#include <algorithm>
#include <climits>

#include "data/repetitions.h"
#include "mgc/core/error.h"
#include "mgc/core/log.h"
#include "mgc/core/parallel.h"
#include "mgc/core/progress.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

using Print = std::optional<dsp::Fingerprint>;

void screen_track(Track& track, const Screening& screening, Print& print) {
  if (fs::path(track.id).filename().native().size() > NAME_MAX - std::size(".safetensors") + 1) {
    throw InputError("{} has a name of over 243 bytes, too long for its features' file.",
                     track.source.string());
  }
  if (track.file_hash.empty()) {
    track.file_hash = hash_file(track.source);
    const auto known = screening.known.find(track.file_hash);
    const auto listen = [&](std::unique_ptr<AudioStream> audio) {
      if (screening.find_repeats) print = dsp::fingerprint(std::move(audio));
    };
    track.audio =
        known != screening.known.end() ? known->second : examine_audio(track.source, listen);
  }
  require_long_enough(track, screening.rate, screening.least_samples);
}

// Fingerprints are not stored, so one new track means hearing the others again. So does the loss
// of a repeated one, through which others may have been linked.
void note_repeats(std::vector<Track>& tracks, std::vector<Print> prints) {
  std::map<std::string, size_t> by_recording;
  for (size_t index = 0; index < tracks.size(); ++index) {
    if (tracks[index].fault.empty()) by_recording.emplace(tracks[index].audio.recording, index);
  }
  const auto is_present = [&](const auto& repeat) { return by_recording.contains(repeat.first); };
  const auto is_settled = [&](const Track& track) {
    const std::optional<Repeats>& repeats = track.audio.repeats;
    return !track.fault.empty() || (repeats && std::ranges::all_of(*repeats, is_present));
  };
  if (std::ranges::all_of(tracks, is_settled)) return;
  const std::vector<std::pair<std::string, size_t>> recordings(by_recording.begin(),
                                                               by_recording.end());
  std::vector<dsp::Fingerprint> distinct(recordings.size());
  Progress progress("comparing audio", std::ssize(recordings));
  parallel_for(std::ssize(recordings), [&](int64_t index) {
    const size_t track = recordings[index].second;
    Print& print = prints[track];
    distinct[index] =
        print ? std::move(*print) : dsp::fingerprint(open_audio(tracks[track].source));
    progress.advance();
  });
  std::map<std::string, Repeats> repeats;
  for (const auto& [first, second, shift] : find_repetitions(distinct)) {
    repeats[recordings[first].first][recordings[second].first] = shift;
    repeats[recordings[second].first][recordings[first].first] = 0 - shift;
  }
  for (Track& track : tracks) track.audio.repeats = repeats[track.audio.recording];
}

}  // namespace

size_t set_bad_tracks_aside(Dataset& dataset, const Screening& screening) {
  std::vector<Track>& tracks = dataset.tracks;
  std::vector<Print> prints(tracks.size());
  {
    Progress progress("checking audio", std::ssize(tracks));
    parallel_for(std::ssize(tracks), [&](int64_t index) {
      try {
        screen_track(tracks[index], screening, prints[index]);
      } catch (const InputError& error) {
        tracks[index].fault = error.what();
      }
      progress.advance();
    });
  }
  if (screening.find_repeats) note_repeats(tracks, std::move(prints));
  const auto bad = std::stable_partition(tracks.begin(), tracks.end(),
                                         [](const Track& track) { return track.fault.empty(); });
  const size_t count = static_cast<size_t>(tracks.end() - bad);
  dataset.skipped.insert(dataset.skipped.end(), bad, tracks.end());
  tracks.erase(bad, tracks.end());
  return count;
}

void screen_tracks(Dataset& dataset, const Screening& screening) {
  const size_t count = set_bad_tracks_aside(dataset, screening);
  if (count == 0) return;
  std::string faults;
  for (const Track& track : std::span(dataset.skipped).last(count)) faults += "\n  " + track.fault;
  if (dataset.tracks.empty()) throw InputError("no file can be used:{}", faults);
  if (!screening.skip_bad) {
    const std::string_view them = count == 1 ? "it" : "them";
    throw InputError(
        "{} of {} files cannot be used:{}\nReplace {}, or pass --skip-bad to leave {} out.", count,
        count + dataset.tracks.size(), faults, them, them);
  }
  log_warning("left out {}:{}", count_of(count, "bad file"), faults);
}

std::unique_ptr<AudioStream> open_track(const Track& track, Resampling to) {
  return resampled(open_audio(track.source), to);
}

int64_t track_length(const Track& track, int rate) {
  return resampled_length(track.audio.samples, track.audio.rate, rate);
}

void require_long_enough(const Track& track, int rate, int64_t least_samples) {
  if (const int64_t samples = track_length(track, rate); samples < least_samples) {
    throw InputError("{} is too short: {} samples at {} Hz, and the model needs at least {}.",
                     track.source.string(), samples, rate, least_samples);
  }
}

}  // namespace mgc
