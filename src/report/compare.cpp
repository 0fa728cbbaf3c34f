#include "mgc/report/compare.h"

#include <fmt/ranges.h>

#include <list>
#include <ranges>

#include "mgc/core/text.h"
#include "report/paired.h"
#include "report/table.h"

namespace mgc {
namespace {

constexpr size_t contender_limit = 200;
constexpr double significance = 0.05;

// One folder's, for its selections or else for its table.
std::vector<ReportRow> rows_to_compare(const Report& report, bool selected) {
  if (report.shown().empty())
    throw InputError("{} has no finished job to compare.", report.folder().string());
  if (!selected || report.is_ranked()) return report.shown();
  if (report.results().selections.empty())
    throw InputError("{} has no selected result.", report.folder().string());
  std::map<std::string, ReportRow> by_label;
  for (const Result& entry : report.results().selections) {
    const ProtocolSettings& protocol = entry.experiment.protocol;
    std::string label = "selected, split " + protocol.split;
    if (protocol.train_size > 0) label += fmt::format(", train_size {}", protocol.train_size);
    by_label.try_emplace(label, ReportRow{.label = label, .layer = "selected"})
        .first->second.entries.push_back(&entry);
  }
  return by_label | std::views::values | std::ranges::to<std::vector>();
}

}  // namespace

Json compare_results(const std::vector<fs::path>& folders, const CompareSettings& settings) {
  if (settings.selected && !(settings.selection.only + settings.selection.layers).empty())
    throw InputError(
        "--selected has chosen among all rows, so it cannot go with --only or --layers.");
  const bool one_folder = folders.size() == 1;
  std::list<Report> reports;
  std::list<std::vector<ReportRow>> rows;
  std::vector<Contender> contenders;
  for (const fs::path& folder : folders) {
    const Report& report = reports.emplace_back(read_results(folder), folder, settings.selection);
    for (const ReportRow& row : rows.emplace_back(rows_to_compare(report, settings.selected))) {
      if (contenders.size() == contender_limit)
        throw InputError("there are over {} rows to compare. Choose some with --only and --layers.",
                         contender_limit);
      Contender& one = contenders.emplace_back(report, row);
      if (one_folder) continue;
      one.side = reports.size();
      one.title = folder.string() + (rows.back().size() == 1 ? "" : ": " + one.title);
    }
  }
  if (one_folder) std::ranges::stable_sort(contenders, std::greater(), &Contender::score);
  // One folder may hold several splits, so there only the rows with the same folds meet.
  const auto [pairs, obstacle] = find_pairs(contenders, settings.different_folds);
  if (!obstacle.empty() && (!one_folder || pairs.empty()))
    throw InputError("a paired test needs {}", obstacle);
  if (pairs.empty())
    throw InputError("there is only one row. Give a second run to compare it with.");

  const bool tags = are_ranked_by_auc(contenders[0].row->entries);
  const std::string measure = tags ? "roc_auc" : "accuracy";
  const auto title_of = [&](const ReportRow* row) {
    return std::ranges::find(contenders, row, &Contender::row)->title;
  };
  Json listed = Json::array();
  for (const PairedTest& test : test_pairs(pairs, one_folder && !settings.all_pairs)) {
    listed.push_back({{"a", title_of(test.first)},
                      {"b", title_of(test.second)},
                      {measure + "_a", test.first_score},
                      {measure + "_b", test.second_score},
                      {"difference", test.first_score - test.second_score},
                      {"interval", {test.interval.low, test.interval.high}},
                      {"tracks", test.tracks},
                      {"groups", test.groups},
                      {"same_folds", test.same_folds},
                      {"p", test.p},
                      {"corrected_p", test.corrected_p},
                      {"significant", test.corrected_p < significance}});
  }
  const bool selected = settings.selected || std::ranges::all_of(reports, &Report::is_ranked);
  return {{"measure", measure},
          {"rule", selected ? "selected" : lower(settings.selection.rule)},
          {"tests", pairs.size()},
          {"pairs", listed}};
}

std::string format_comparison(const Json& comparison) {
  const bool many = comparison.at("tests") > 1;
  const auto points = [](const Json& share) { return 100 * share.get<double>(); };
  const std::string measure = comparison.at("measure");
  std::vector<Row> rows{{"A", "B", "A (%)", "B (%)", "A - B", "95% interval", "Tracks", "Groups",
                         many ? "Corrected p" : "p", "Better"}};
  for (const Json& pair : comparison.at("pairs")) {
    rows.push_back(
        {pair.at("a"), pair.at("b"), fmt::format("{:.1f}", points(pair.at(measure + "_a"))),
         fmt::format("{:.1f}", points(pair.at(measure + "_b"))),
         fmt::format("{:+.1f}", points(pair.at("difference"))),
         fmt::format("{:+.1f} to {:+.1f}", points(pair.at("interval")[0]),
                     points(pair.at("interval")[1])),
         pair.at("tracks").dump(), pair.at("groups").dump(), format_p(pair.at("corrected_p"), 4),
         pair.at("significant") == false ? "unclear"
         : pair.at("difference") > 0     ? "A"
                                         : "B"});
  }
  const Json& pairs = comparison.at("pairs");
  const bool same_folds = std::all_of(
      pairs.begin(), pairs.end(), [](const Json& pair) { return pair.at("same_folds") == true; });
  return fmt::format(
      "{}\nA paired test on the test tracks {}, at the 5% level{}.\n{}", align_columns(rows, 2),
      measure == "roc_auc" ? "of ROC-AUC"
                           : fmt::format("under the {} rule", plain_text(comparison.at("rule"))),
      many ? fmt::format(", with Holm's correction for {} pairs. The intervals are not corrected",
                         comparison.at("tests").dump())
           : "",
      same_folds ? "" : "The folds differ, so a difference need not come from the models.\n");
}

}  // namespace mgc
