#include "fuzzer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "mgc/core/text.h"
#include "mgc/data/annotations.h"
#include "mgc/data/listing.h"
#include "mgc/data/relations.h"
#include "mgc/data/table.h"
#include "mgc/data/track_list.h"
#include "mgc/eval/evaluation.h"
#include "mgc/io/tensor_file.h"

namespace {

void read_all_tensors(const mgc::fs::path& path) {
  const auto file = mgc::open_tensor_file(path);
  for (const auto& [name, record] : file->tensors()) {
    std::vector<std::byte> bytes(record.bytes);
    file->read(record, 0, bytes);
  }
}

// Names and credits are parsed once more when a split is drawn.
void draw_split(const mgc::Dataset& dataset) {
  static_cast<void>(
      mgc::Relations(dataset).count_leaks(mgc::make_split(dataset, "kfold:2", 0, false)));
}

mgc::Dataset four_tracks() {
  std::vector<mgc::Track> tracks;
  for (const char* id : {"a/w", "a/x", "b/y", "b/z"}) tracks.push_back({.id = id, .label = {*id}});
  return mgc::make_dataset(tracks, "four tracks");
}

// It opens none of the files that a manifest names.
void read_as_manifest(const mgc::fs::path& path) {
  mgc::TrackListReader list(path, mgc::path_heading());
  std::vector<mgc::Track> tracks;
  while (std::optional<mgc::Track> track = list.next()) {
    track->source = list.name();
    tracks.push_back(std::move(*track));
  }
  mgc::assign_ids(tracks, ".");
  static_cast<void>(mgc::manifest_of(tracks));
  draw_split(mgc::make_dataset(std::move(tracks), path));
}

void read_as_groups(const mgc::fs::path& path) {
  mgc::Dataset dataset = four_tracks();
  mgc::assign_groups(dataset, path);
  draw_split(dataset);
}

void read_as_split(const mgc::fs::path& path) {
  mgc::make_split(four_tracks(), path, 0, false);
}

void read_as_genre_map(const mgc::fs::path& path) {
  mgc::Dataset dataset = four_tracks();
  mgc::map_genres(dataset, path, mgc::Task::tagging);
}

// The ID3 tags, Ogg's last page and the lengths in headers. scripts/fuzz.sh hides ffmpeg.
void read_as_audio(const mgc::fs::path& path) {
  std::vector<float> samples(1 << 16);
  mgc::open_audio(path)->read(samples);
}

void read_as_segments(const mgc::fs::path& path) {
  const mgc::Evaluation evaluation = mgc::read_segments_csv(path);
  static_cast<void>(evaluation.figures(mgc::all_rules(), {}));
  std::string predictions;
  evaluation.add_predictions(predictions, mgc::all_rules(), "", true);
}

template <bool multi_label>
void read_as_table(const mgc::fs::path& path) {
  draw_split(mgc::read_table({.path = path, .multi_label = multi_label}).dataset);
}

using Readers = std::vector<void (*)(const mgc::fs::path&)>;

Readers readers_named(const std::string& name) {
  if (name == "lists")
    return {read_as_manifest, read_as_groups, read_as_split, read_as_genre_map, read_as_segments};
  if (name == "table") return {read_as_table<false>, read_as_table<true>};
  return {name == "audio" ? read_as_audio : read_all_tensors};
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const mgc::Descriptor memory(memfd_create("input", 0));
  static const mgc::fs::path path = fmt::format("/proc/self/fd/{}", memory.number());
  static const Readers readers =
      readers_named(mgc::environment_variable("MGC_FUZZ_READER").value_or(""));
  if (ftruncate(memory.number(), 0) != 0) std::abort();
  mgc::write_bytes(memory, 0, std::as_bytes(std::span(data, size)), path);
  for (const auto reader : readers) {
    try {
      reader(path);
    } catch (const mgc::InputError&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
    }
  }
  return 0;
}
