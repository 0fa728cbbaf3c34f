#include "mgc/data/resample.h"

#include <algorithm>
#include <set>

#include "mgc/audio/wav_writer.h"
#include "mgc/core/error.h"
#include "mgc/core/log.h"
#include "mgc/core/parallel.h"
#include "mgc/core/progress.h"
#include "mgc/core/text.h"
#include "mgc/data/listing.h"
#include "mgc/data/screening.h"
#include "mgc/data/track_list.h"
#include "mgc/io/outputs.h"

namespace mgc {
namespace {

std::string file_name(const Track& track) {
  return track.id + ".wav";
}

void refuse_to_lose_audio(const Dataset& dataset, const fs::path& out) {
  std::set<fs::path> sources;
  for (const Track& track : dataset.all_tracks())
    sources.insert(fs::weakly_canonical(fs::absolute(track.source)));
  for (const Track& track : dataset.tracks) {
    const fs::path target = out / file_name(track);
    if (sources.contains(fs::weakly_canonical(fs::absolute(target)))) {
      throw InputError("{} is one of the inputs and would be overwritten. Choose another --out.",
                       target.string());
    }
    require_replaceable_wav(target);
  }
  require_replaceable(out / own_manifest_name,
                      {"a manifest", begins_like("path,label,group,split,(artist,)?skipped\n")});
}

bool folders_say_all(const Dataset& dataset) {
  return dataset.skipped.empty() &&
         std::all_of(dataset.tracks.begin(), dataset.tracks.end(), [](const Track& track) {
           return track.group.empty() && track.partition.empty() && track.bonds.empty() &&
                  track.id.substr(0, track.id.find('/')) == track.label && track.id != track.label;
         });
}

void write_manifest(const Dataset& dataset, const fs::path& path) {
  std::vector<Track> tracks = dataset.all_tracks();
  for (Track& track : tracks) track.source = file_name(track);
  write_file(path, manifest_of(tracks, true));
}

void warn_of_strangers(const Dataset& dataset, const fs::path& out) {
  const std::vector<fs::path> files = list_files(out, is_audio_file).wanted;
  std::set<std::string> strangers(files.begin(), files.end());
  for (const Track& track : dataset.tracks) strangers.erase(file_name(track));
  if (strangers.empty()) return;
  log_warning("{} also holds {} from elsewhere: {}", out.string(),
              count_of(strangers.size(), "audio file"),
              list_some({strangers.begin(), strangers.end()}));
}

}  // namespace

void write_resampled(const Dataset& dataset, Resampling to, const fs::path& out) {
  refuse_to_lose_audio(dataset, out);
  prepare_output_folder(out);
  uint64_t bytes = 0;
  for (const Track& track : dataset.tracks) {
    if (!fs::exists(out / file_name(track)))
      bytes += static_cast<uint64_t>(track_length(track, to.rate)) * sizeof(float);
  }
  require_disk_space(out, bytes, "the resampled audio");

  // First, so that an interrupted run names its missing files and cannot pass for a smaller
  // dataset.
  write_manifest(dataset, out / own_manifest_name);
  Progress progress("resampling", std::ssize(dataset.tracks));
  parallel_jobs(std::ssize(dataset.tracks), thread_count(), [&](int64_t index) {
    const Track& track = dataset.tracks[index];
    write_wav(out / file_name(track), *open_track(track, to), track_length(track, to.rate));
    progress.advance();
  });
  if (folders_say_all(dataset)) fs::remove(out / own_manifest_name);
  warn_of_strangers(dataset, out);
}

}  // namespace mgc
