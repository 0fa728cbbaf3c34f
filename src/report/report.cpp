#include "mgc/report/report.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "mgc/core/text.h"
#include "mgc/encoders/layer.h"
#include "mgc/eval/votes.h"
#include "mgc/experiment/keys.h"
#include "mgc/experiment/model_filter.h"
#include "mgc/settings/setting.h"
#include "report/paired.h"

namespace mgc {
namespace {

ReportRow row_of(const Subject& subject) {
  ReportRow row{.name = subject.name(),
                .model = subject.model,
                .layer = subject.layer,
                .layers_used = subject.layer,
                .paper_layer = subject.paper_layer,
                .settings = subject.experiment};
  if (row.settings.reads_audio()) row.settings.features.model = row.model;
  row.settings.features.layers.clear();
  row.settings.protocol.seed = 0;
  return row;
}

// Where heads are alike but for their own patience, naming the head says all.
std::vector<const Setting*> telling_apart(const std::vector<const Experiment*>& rows) {
  std::vector<const Setting*> settings = varying_among(rows);
  std::set<std::string> heads;
  std::set<std::pair<std::string, std::optional<int>>> with_patience;
  for (const Experiment* row : rows) {
    heads.insert(row->head.name);
    with_patience.emplace(row->head.name, row->head.patience);
  }
  if (heads.size() == with_patience.size() &&
      !std::ranges::contains(settings, "epochs", &Setting::key))
    std::erase(settings, &setting_named("patience"));
  std::ranges::sort(settings, {}, &Setting::key);
  return settings;
}

// `check` matches on the label, so rows of one name are told apart by the settings that differ.
void label_rows(std::vector<ReportRow>& rows) {
  std::map<std::string, std::vector<const Experiment*>> by_name;
  for (const ReportRow& row : rows) by_name[row.name].push_back(&row.settings);
  std::map<std::string, std::vector<const Setting*>> shown;
  for (const auto& [name, own] : by_name) shown[name] = telling_apart(own);
  for (ReportRow& row : rows) {
    const auto label_without = [&](const Row& keys) {
      Row parts;
      for (const Setting* setting : shown[row.name]) {
        const Json value = setting->get(row.settings);
        if (!value.is_null() && !std::ranges::contains(keys, setting->key))
          parts.push_back(
              fmt::format("{} {}", setting->key,
                          setting->key == "train_size" && value == 0 ? "all" : plain_text(value)));
      }
      if (!row.is_clean() && !std::ranges::contains(keys, "condition"))
        parts.push_back("under " + row.condition);
      return parts.empty() ? row.name : fmt::format("{} ({})", row.name, fmt::join(parts, ", "));
    };
    row.label = label_without({});
    row.trained = label_without({"condition"});
    row.curve = label_without({"train_size"});
    row.ranked_as = label_without({"train_size", "split"});
  }
  const auto size_of = [](const ReportRow& row) {
    return row.settings.protocol.train_size - 1U;
  };  // 0 is all
  std::map<std::string, unsigned> largest;
  for (const ReportRow& row : rows) largest[row.curve] = std::max(largest[row.curve], size_of(row));
  for (ReportRow& row : rows) row.is_reduced = size_of(row) < largest[row.curve];
}

// "3, 4", with "0+…+final" for many that are joined.
std::string layers_chosen(const Entries& selections, const Results& all) {
  std::set<std::tuple<size_t, int, std::string>> chosen;  // in order, with the joined ones last
  for (const Result* selection : selections) {
    for (const FoldResult& fold : selection->folds) {
      const std::string& layer = all.results[fold.candidate].layer;
      const Row parts = split(layer, '+');
      chosen.emplace(parts.size(), parse_number<int>(parts.front()).value_or(Layer::final().index),
                     parts.size() > 3 ? parts.front() + "+…+" + parts.back() : layer);
    }
  }
  const auto layers = chosen | std::views::elements<2> | std::ranges::to<Row>();
  return list_some(layers, 6);
}

}  // namespace

Report::Report(Results results, fs::path folder, const Selection& selection)
    : results_(std::move(results)),
      folder_(std::move(folder)),
      rule_(select_rule(selection.rule).name),
      top_k_(selection.top_k > 0 ? selection.top_k : results_.top_k),
      is_ranked_(results_.is_probe && !selection.all_layers && selection.layers.empty()) {
  collect_rows();
  select(selection);
  Entries all;
  for (const ReportRow& row : rows_) all.append_range(row.entries);
  headline_ = Measure::headline(all, rule_);
  if (is_ranked_) rank();
}

void Report::collect_rows() {
  std::map<Json, size_t> positions;
  const auto find = [&](ReportRow row) -> ReportRow& {
    const auto [position, added] = positions.emplace(
        Json{row.name, row.model, row.layer, config_of(row.settings), row.condition}, rows_.size());
    if (added) rows_.push_back(std::move(row));
    return rows_[position->second];
  };
  for (const Result& entry : results_.results) {
    if (!entry.track.contains(rule_))
      throw InputError("{} has no figures under the {} rule.", folder_.string(), rule_);
    ReportRow row = row_of(entry);
    row.condition = entry.condition;
    // A head in float32 may have read features that were not.
    if (entry.features.is_from_audio() && entry.features.settings().precision == "fast")
      row.settings.features.precision = "fast";
    row.has_layers = !row.layer.empty() && mgc::has_layers(entry);
    find(std::move(row)).entries.push_back(&entry);
  }
  for (const UnfinishedJob& job : results_.unfinished) {
    ReportRow& row = find(row_of(job));
    ++row.unfinished;
    if (!job.error.empty()) row.error = job.error;
  }
  // Unfinished rows count too, so that no label changes as a sweep goes on.
  label_rows(rows_);
  std::map<std::string, size_t> order;
  for (const ReportRow& row : rows_) order.emplace(row.label, order.size());
  std::ranges::stable_sort(rows_, {}, [&](const ReportRow& row) { return order.at(row.label); });
}

void Report::select(const Selection& selection) {
  ModelFilter filter(selection.only);
  std::erase_if(rows_,
                [&](const ReportRow& row) { return !filter.accepts(row.trained, row.model); });
  filter.require_all_matched(folder_.string());
  if (!selection.layers.empty()) {
    std::set<Layer> present;
    for (const ReportRow& row : rows_) {
      if (row.layer == "final" || parse_number<uint16_t>(row.layer))
        present.insert(Layer::parse(row.layer));
    }
    const std::vector<std::string> wanted =
        layer_names(select_layers(selection.layers, {present.begin(), present.end()},
                                  folder_.string() + ", in mgc's numbering,"));
    std::erase_if(rows_,
                  [&](const ReportRow& row) { return !std::ranges::contains(wanted, row.layer); });
  }
  const auto has_no_entry = [](const ReportRow& row) { return row.entries.empty(); };
  std::ranges::copy_if(rows_, std::back_inserter(unfinished_rows_), has_no_entry);
  std::erase_if(rows_, has_no_entry);
}

// A model with no selection keeps its own rows, unless it waits for a job.
void Report::rank() {
  const auto contest_of = [](const ReportRow& row) {
    return Row{row.name, row.model, draw_of(row.settings)};
  };
  std::map<Row, Entries> selections;
  for (const Result& selection : results_.selections)
    selections[contest_of(row_of(selection))].push_back(&selection);
  std::set<Row> settled;
  for (const UnfinishedJob& job : results_.unfinished) settled.insert(contest_of(row_of(job)));
  for (const ReportRow& candidate : rows_) {
    const Row contest = contest_of(candidate);
    if (!candidate.is_clean() || settled.contains(contest)) continue;
    ReportRow& row = ranked_.emplace_back(candidate);
    if (!selections.contains(contest)) continue;
    settled.insert(contest);
    row.entries = selections[contest];
    row.layer = "selected";
    row.layers_used = layers_chosen(row.entries, results_);
    row.paper_layer.reset();
  }
  label_rows(ranked_);
  std::map<std::string, size_t> order;
  for (const ReportRow& row : ranked_) order.emplace(draw_of(row.settings), order.size());
  std::ranges::stable_sort(ranked_, {}, [&](const ReportRow& row) {
    return std::pair{order.at(draw_of(row.settings)),
                     -row.figure(headline_).value_or(Figure()).mean};
  });
}

std::vector<std::span<const ReportRow>> Report::groups() const {
  std::vector<std::span<const ReportRow>> groups;
  for (auto first = rows_.begin(); first != rows_.end();) {
    const auto end =
        std::find_if(first, rows_.end(), [&](auto& row) { return row.label != first->label; });
    groups.emplace_back(std::exchange(first, end), end);
  }
  return groups;
}

const ReportRow& Report::best_of(std::span<const ReportRow> group) const {
  return *std::ranges::max_element(group, {}, [&](auto& row) { return headline_of(row).mean; });
}

std::vector<const ReportRow*> Report::best_rows(bool with_reduced) const {
  std::vector<const ReportRow*> best;
  for (const ReportRow& row : ranked_) best.push_back(&row);
  for (const std::span<const ReportRow> group : is_ranked_ ? decltype(groups())() : groups())
    best.push_back(&best_of(group));
  if (!with_reduced) std::erase_if(best, std::mem_fn(&ReportRow::is_reduced));
  return best;
}

const std::map<const ReportRow*, PairedTest>& Report::tests() const {
  if (tests_) return *tests_;
  tests_.emplace();
  const auto has_predictions = [&](const Result* entry) {
    return entry->candidates == 0 ? has_hits(*entry)
                                  : std::ranges::all_of(entry->folds, [&](auto& fold) {
                                      return has_hits(results_.results[fold.candidate]);
                                    });
  };
  if (shown().size() < 2 || shown().size() > 100 ||
      !std::ranges::all_of(entries(), has_predictions))
    return *tests_;
  std::vector<Contender> contenders;
  for (const ReportRow& row : shown()) contenders.emplace_back(*this, row);
  std::ranges::stable_sort(contenders, std::greater(), [&](const Contender& one) {
    return one.row->figure(headline_).value_or(Figure()).mean;
  });
  for (const PairedTest& test :
       test_pairs(find_pairs(contenders, false).comparable, /*with_best_only=*/true))
    tests_->emplace(test.second, test);
  return *tests_;
}

Entries Report::entries() const {
  Entries all;
  for (const ReportRow& row : shown()) all.append_range(row.entries);
  return all;
}

bool Report::has_votes() const {
  return !is_tagging() && std::ranges::any_of(entries(), &Result::has_votes);
}

bool Report::has_layers() const {
  return std::ranges::any_of(rows_, &ReportRow::has_layers);
}

std::vector<Measure> Report::further_measures() const {
  return mgc::further_measures(entries(), rule_, top_k_);
}

std::string Report::title_of(const ReportRow& row) const {
  if (!row.has_layers || row.layer == "selected") return row.label;
  if (!paper_numbering()) return fmt::format("{}, layer {}", row.label, row.layer);
  return row.paper_layer ? fmt::format("{}, layer {}", row.label, *row.paper_layer)
                         : fmt::format("{}, mgc layer {}", row.label, row.layer);
}

}  // namespace mgc
