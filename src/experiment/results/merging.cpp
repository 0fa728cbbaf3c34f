// The results of several folders as one.

#include <ranges>

#include "mgc/experiment/keys.h"
#include "mgc/experiment/results.h"

namespace mgc {
namespace {

// Results with one of these make one row of a report.
std::string row_key(const Result& result, bool is_probe) {
  return is_probe ? Json{result.name(), draw_of(result.experiment)}.dump()
                  : Json{result.name(), config_of(result.experiment), result.layer}.dump();
}

}  // namespace

Results merge_results(const std::vector<fs::path>& folders) {
  std::vector<Results> parts;
  Results all{.is_sweep = true, .paper_numbering = true};
  for (std::set<fs::path> seen; const fs::path& folder : folders) {
    const Results& part = parts.emplace_back(read_results(folder));
    if (!seen.insert(fs::canonical(folder)).second)
      throw InputError("{} is given twice.", folder.string());
    all.is_probe = all.is_probe || part.is_probe;
    all.paper_numbering = all.paper_numbering && part.paper_numbering;
    all.top_k = std::max(all.top_k, part.top_k);
  }
  const auto is_like_first = [&](const Results& part) {
    return part.protocol == parts[0].protocol;
  };
  if (std::ranges::all_of(parts, is_like_first)) all.protocol = parts[0].protocol;

  std::map<std::string, const Results*> owners;
  std::set<std::string> clashing;
  for (const Results& part : parts) {
    for (const Result& result : part.results) {
      if (owners.emplace(row_key(result, all.is_probe), &part).first->second != &part)
        clashing.insert(result.name());
    }
  }
  for (const auto& [folder, part] : std::views::zip(folders, parts)) {
    const auto rename = [&](Subject& subject) {
      subject.run = folder / subject.run;
      if (clashing.contains(subject.name()))
        subject.experiment.name = fmt::format("{} in {}", subject.name(), folder.string());
    };
    // A sweep selects among all its models, which no row of a probe's table stands for.
    if (all.is_probe && part.is_sweep && !part.is_probe) part.selections.clear();
    for (auto* list : {&part.results, &part.selections}) {
      for (Result& result : *list) {
        rename(result);
        for (FoldResult& fold : result.folds) {
          fold.folder = folder / fold.folder;
          fold.candidate += all.results.size();
        }
      }
    }
    std::ranges::for_each(part.unfinished, rename);
    all.results.append_range(part.results | std::views::as_rvalue);
    all.selections.append_range(part.selections | std::views::as_rvalue);
    all.unfinished.append_range(part.unfinished);
  }
  return all;
}

}  // namespace mgc
