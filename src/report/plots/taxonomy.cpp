#include <algorithm>

#include "report/plots/charts.h"
#include "report/plots/plots.h"

namespace mgc {
namespace {

Dendrogram read_tree(const TaxonomyTree& taxonomy, const Report& report) {
  Dendrogram tree{.height_label = "Ward distance between standardised centroids",
                  .leaves = taxonomy.genres,
                  .clusters = taxonomy.classes.size()};
  std::vector<int> uses(tree.leaves.size());
  bool is_tree = tree.clusters >= 2 && tree.clusters <= tree.leaves.size();
  for (const auto& [first, second, height, size] : taxonomy.merges) {
    tree.merges.push_back({first, second, height});
    for (const size_t part : {first, second})
      is_tree = is_tree && part < uses.size() && ++uses[part] == 1;
    uses.push_back(0);
  }
  if (!is_tree || tree.merges.size() + 1 != tree.leaves.size())
    throw InputError("{} has a taxonomy that is not a tree.",
                     (report.folder() / "results.json").string());
  return tree;
}

}  // namespace

void plot_taxonomies(const Report& report, std::vector<Plot>& plots) {
  std::vector<TaxonomyTree> drawn;
  for (const ReportRow* row : report.best_rows()) {
    const std::vector<FoldResult>& folds = row->entries[0]->folds;
    if (folds.empty() || !folds[0].taxonomy || std::ranges::contains(drawn, *folds[0].taxonomy))
      continue;
    Dendrogram tree = read_tree(drawn.emplace_back(*folds[0].taxonomy), report);
    tree.title = fmt::format("{}: {} genres in {} classes", report.title_of(*row),
                             tree.leaves.size(), tree.clusters);
    plots.push_back(
        {"taxonomy-" + report.title_of(*row), "Taxonomy",
         "The genres that join left of the dashed line are one class. This is the tree of "
         "the first fold's training tracks; rows with the same tree share a picture.",
         draw(tree)});
  }
}

}  // namespace mgc
