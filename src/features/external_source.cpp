#include "features/sources.h"
#include "mgc/core/hash.h"
#include "mgc/core/parallel.h"
#include "mgc/core/text.h"
#include "mgc/data/annotations.h"
#include "mgc/data/listing.h"
#include "mgc/data/track_list.h"

namespace mgc {
namespace {

// Of the values alone, so that a file's format and metadata do not matter.
std::string hash_embedding(const fs::path& path) {
  const TrackRows file = open_track_file(path);
  std::vector<float> values(static_cast<size_t>(file.size.rows * file.size.width));
  file.read(values);
  Hasher hasher;
  hasher.add(std::as_bytes(std::span(values)));
  return fmt::format("{}x{}", hasher.digest(), file.size.width);
}

// Keeps the tracks that `labels` names, with their labels and groups.
Dataset label_tracks(const std::vector<Track>& files, const fs::path& folder,
                     const fs::path& labels) {
  TrackListReader list(labels, track_heading());
  const TrackFinder finder(files);
  std::vector<bool> named(files.size());
  std::vector<Track> tracks;
  std::vector<std::string> missing;
  while (const std::optional<Track> row = list.next()) {
    const std::vector<size_t> found = finder.find(list.name(), list.csv().where());
    if (found.empty()) missing.push_back(list.name());
    for (const size_t index : found) {
      Track& track = tracks.emplace_back(*row);
      track.id = files[index].id;
      track.source = files[index].source;
      named[index] = true;
    }
  }
  if (!missing.empty()) {
    throw InputError("{} names {} with no .npy or .safetensors file in {}: {}.", labels.string(),
                     count_of(missing.size(), "track"), folder.string(), list_some(missing));
  }
  std::vector<fs::path> unnamed;
  for (size_t index = 0; index < files.size(); ++index) {
    if (!named[index]) unnamed.push_back(files[index].source);
  }
  warn_left_out(unnamed, "with no row in " + labels.string());
  return list.dataset_of(std::move(tracks));
}

}  // namespace

LabelledFeatures open_embeddings(const DataSettings& data) {
  const fs::path folder = data.path;
  const fs::path labels = data.labels.empty() ? folder / "labels.csv" : fs::path(data.labels);
  std::vector<Track> files;
  for (const fs::path& file : list_files(folder, is_embedding_file).wanted)
    files.emplace_back().source = folder / file;
  assign_ids(files, folder);
  Dataset dataset = label_tracks(files, folder, labels);
  annotate(dataset, data);
  // Identical recordings give identical embeddings, which the split then keeps together.
  parallel_for(std::ssize(dataset.tracks), [&](int64_t index) {
    Track& track = dataset.tracks[index];
    track.audio.recording = track.file_hash = hash_embedding(track.source);
  });
  std::vector<fs::path> paths;
  std::string hashes;
  for (const Track& track : dataset.tracks) {
    paths.push_back(track.source);
    hashes += track.file_hash;
  }
  const Features features = features_in_files(paths);
  features->layer = "external";
  features->form.is_from_elsewhere = true;
  features->identity = hash_text(hashes);
  return {{.model = folder,
           .width = open_track_file(paths.front()).size.width,
           .layers = {Layer::final()},
           .folder = folder,
           .labels = labels},
          std::move(dataset),
          {features}};
}

bool is_embedding_file(const fs::path& path) {
  return extension_of(path) == ".npy" || extension_of(path) == ".safetensors";
}

}  // namespace mgc
