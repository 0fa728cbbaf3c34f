// Features as a CSV, in and out.

#include <numeric>

#include "mgc/core/hash.h"
#include "mgc/data/relations.h"
#include "mgc/features/feature_set.h"
#include "mgc/io/csv.h"
#include "mgc/io/outputs.h"

namespace mgc {

FeatureSource open_table(const fs::path& path, const TableSettings& settings, bool multi_label) {
  FeatureTable table = read_table(path, settings, multi_label);
  Hasher hasher;
  hasher.add(std::as_bytes(std::span(table.values)));
  SegmentMatrix matrix = matrix_of_rows(std::move(table.values), table.dataset.tracks.size());
  return {path.string(),
          {{"table", path.string()},
           {"uses", table.columns},
           {"recipe", {{"columns", table.features}}}},
          std::move(table.dataset),
          {{Layer::final().name(),
            {},
            hasher.digest(),
            {FeatureForm::Kind::columns},
            table.features,
            std::move(matrix)}}};
}

void require_replaceable_table(const fs::path& path) {
  require_extension(path, {".csv"});
  require_replaceable(path, {"a table of features",
                             begins_like(R"(track,(clip,)?label,(\w+,){0,5}chroma_stft_mean,)")});
}

void export_table(const FeatureSource& source, const fs::path& path) {
  const FeatureSet& features = source.layers.front();
  const std::vector<Track>& tracks = source.dataset.tracks;
  const SegmentMatrix matrix = load_segments(features);
  const bool has_clips = matrix.rows() > std::ssize(tracks);
  // What only the audio shows must stand in the table, or a split of it would leak.
  const std::vector<size_t> recordings = Relations(source.dataset).recordings();
  std::map<std::string, Row> further;
  const auto put = [&](const std::string& column, size_t track, const std::string& cell) {
    if (!cell.empty()) further.try_emplace(column, tracks.size()).first->second[track] = cell;
  };
  for (size_t track = 0; track < tracks.size(); ++track) {
    put("group", track, tracks[track].group);
    put("split", track, tracks[track].partition);
    put("artist", track, tracks[track].artists());
    for (const auto& [evidence, text] : tracks[track].bonds)
      put("album", track, evidence == Evidence::album ? text : "");
    if (const size_t first = recordings[track]; first != track) {
      for (const size_t copy : {first, track}) put("recording", copy, tracks[first].id);
    }
  }
  Row header = has_clips ? Row{"track", "clip", "label"} : Row{"track", "label"};
  for (const auto& [column, cells] : further) header.push_back(column);
  header.insert(header.end(), features.columns.begin(), features.columns.end());
  std::string text = csv_line(header);
  for (size_t track = 0; track < tracks.size(); ++track) {
    const float* value = matrix.values_of(track).data();
    for (int64_t clip = 0; clip < matrix.segments(track); ++clip) {
      Row leading{tracks[track].id, tracks[track].label};
      if (has_clips) leading.insert(leading.begin() + 1, std::to_string(clip));
      for (const auto& [column, cells] : further) leading.push_back(cells[track]);
      // csv_line would guard a minus sign as it does a formula.
      text += csv_line(leading);
      text.pop_back();
      for (int64_t column = 0; column < matrix.width; ++column)
        text += fmt::format(",{}", *value++);
      text += '\n';
    }
  }
  write_file(path, text);
}

}  // namespace mgc
