// The tracks of each model in two dimensions, coloured by genre.

#include <algorithm>

#include "mgc/classifiers/projection.h"
#include "mgc/core/parallel.h"
#include "report/plots/plots.h"
#include "report/plots/tsne.h"

namespace mgc {
namespace {

constexpr size_t maps_shown = 12;
constexpr size_t colours = 10;

// With more genres than colours, the rarer ones share the last.
std::vector<Series> by_genre(const std::vector<Point>& points,
                             const std::vector<std::string>& genres) {
  std::map<std::string, std::vector<Sample>> samples;
  for (size_t track = 0; track < points.size(); ++track)
    samples[genres[track].empty() ? "(no tag)" : genres[track]].push_back(
        {points[track].x, points[track].y});
  std::vector<Series> all;
  for (auto& [genre, own] : samples) all.push_back({genre, 0, std::move(own)});
  if (all.size() > colours) {
    std::ranges::stable_sort(all, std::greater(),
                             [](const Series& series) { return series.samples.size(); });
    Series& others = all[colours - 1];
    others.name = "(others)";
    for (const Series& series : std::span(all).subspan(colours))
      others.samples.append_range(series.samples);
    all.resize(colours);
  }
  for (size_t colour = 0; Series& series : all) series.colour = colour++;
  return all;
}

// Of a selection, the result that most of its folds chose.
const Result& commonest_choice(const ReportRow& row, const Results& all) {
  const Result& entry = *row.entries[0];
  if (entry.candidates == 0) return entry;
  const FoldResult& fold = *std::ranges::max_element(entry.folds, {}, [&](const FoldResult& one) {
    return std::ranges::count(entry.folds, one.candidate, &FoldResult::candidate);
  });
  return all.results[fold.candidate];
}

}  // namespace

void plot_maps(const Report& report, std::vector<Plot>& plots) {
  std::map<std::string, Projection> projections;  // by title
  for (const ReportRow* row : report.best_rows()) {
    const Result& entry = commonest_choice(*row, report.results());
    if (!row->is_clean() || entry.folds.empty() || projections.size() == maps_shown) continue;
    Projection projection =
        read_projection((report.folder() / entry.folds[0].folder).parent_path());
    const std::string title = row->name + (row->has_layers ? ", layer " + entry.layer : "");
    if (projection.genres.size() > 3) projections.emplace(title, std::move(projection));
  }
  const size_t first = plots.size();
  plots.resize(first + projections.size());
  parallel_for(std::ssize(projections), [&](int64_t index) {
    const auto& [title, projection] = *std::next(projections.begin(), index);
    plots[first + index] = {
        "map-" + title, "Maps of the embeddings",
        "t-SNE of the standardised features of up to 1,000 tracks. Near points sound alike to the "
        "model; the sizes of clusters and the gaps between them mean little." +
            std::string(report.is_tagging() ? " A track has the colour of its commonest tag." : ""),
        draw_scatter(title + " (t-SNE)", by_genre(tsne(projection.values, projection.genres.size()),
                                                  projection.genres))};
  });
}

}  // namespace mgc
