// Features as a CSV, in and out.

#include <cstring>

#include "features/sources.h"
#include "mgc/core/hash.h"
#include "mgc/data/annotations.h"
#include "mgc/data/relations.h"
#include "mgc/data/table.h"
#include "mgc/io/csv.h"
#include "mgc/io/outputs.h"

namespace mgc {

LabelledFeatures open_table(const DataSettings& data) {
  FeatureTable table = read_table(data);
  const size_t width = table.features.size();
  const std::vector<size_t> kept = annotate(table.dataset, data);
  if (table.dataset.is_ungrouped && !data.group.empty())
    throw InputError(
        "--group cannot go with --groups none, which a preset may have. Give --groups auto.");
  for (size_t row = 0; row < kept.size(); ++row)
    std::memmove(&table.values[row * width], &table.values[kept[row] * width],
                 width * sizeof(float));
  table.values.resize(kept.size() * width);
  Hasher hasher;
  hasher.add(std::as_bytes(std::span(table.values)));
  const Features features =
      features_in_memory(matrix_of_rows(std::move(table.values), kept.size()));
  features->layer = Layer::final().name();
  features->identity = hasher.digest();
  features->form.kind = FeatureForm::Kind::table;
  return {{.model = data.path,
           .recipe = {{"columns", table.features}},
           .layers = {Layer::final()},
           .table = data.path,
           .uses = table.columns},
          std::move(table.dataset),
          {features}};
}

void require_replaceable_table(const fs::path& path) {
  require_extension(path, {".csv"});
  require_replaceable(path, {"a table of features",
                             begins_like(R"(track,(clip,)?label,(\w+,){0,5}chroma_stft_mean,)")});
}

void export_table(const LabelledFeatures& source, const fs::path& path) {
  const std::vector<Track>& tracks = source.dataset.tracks;
  const SegmentMatrix matrix = source.layers.front()->load({});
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
  for (const Json& column : source.provenance.recipe.at("columns")) header.push_back(column);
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
