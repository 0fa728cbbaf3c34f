#include "mgc/report/report.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "mgc/core/text.h"
#include "mgc/encoders/layer.h"
#include "mgc/eval/votes.h"
#include "mgc/experiment/model_filter.h"
#include "mgc/experiment/results.h"
#include "report/trust.h"

namespace mgc {
namespace {

// A sweep lists an entry's settings. A run's lie in several places.
Json settings_of(const Json& entry, const Json& results) {
  if (entry.contains("settings")) return entry["settings"];
  Json settings = entry.value("head_settings", Json::object());
  settings.update({{"head", entry.at("head")}, {"split", entry.at("split")}});
  const bool fast_features = results.value("/features/recipe/precision"_json_pointer, "") == "fast";
  settings["precision"] = fast_features ? "fast" : entry.value("precision", "exact");
  for (const char* key : {"augment", "fuse", "pieces", "pool", "taxonomy"})
    settings[key] = entry.value(key, Json());
  settings["clip"] = results.value("/features/recipe/preprocessing/clip_seconds"_json_pointer, 0.0);
  settings["ast_first_window"] =
      results.value("/features/recipe/preprocessing/first_window_only"_json_pointer, false);
  return settings;
}

ReportRow row_of(const Json& entry, const Json& results) {
  ReportRow row;
  row.model = entry.at("model");
  row.label = row.name = entry.value("name", row.model);
  row.layer = plain_text(entry.at("layer"));
  if (!entry.value("paper_layer", Json()).is_null()) row.paper_layer = entry["paper_layer"];
  row.has_layers = !row.layer.empty() && has_layers(entry) && has_layers(results);
  row.settings = settings_of(entry, results);
  row.settings["model"] = row.model;
  row.condition = entry.value("condition", row.condition);
  return row;
}

// `check` matches on the label, so rows of one name are told apart by the settings that differ.
void label_rows(std::vector<ReportRow>& rows) {
  std::map<std::string, std::map<std::string, std::set<Json>>> values;  // by name, then setting
  for (const ReportRow& row : rows) {
    for (const auto& [key, value] : row.settings.items()) {
      if (!value.is_null()) values[row.name][key].insert(value);
    }
  }
  // Where heads are alike but for their own patience, naming the head says all.
  std::map<std::string, std::set<Json>> patience_by_head;
  for (const ReportRow& row : rows)
    patience_by_head[row.name].insert(
        Json{row.settings.at("head"), row.settings.value("patience", Json())});
  for (auto& [name, own] : values) {
    if (patience_by_head[name].size() == own["head"].size() && own["epochs"].size() == 1)
      own.erase("patience");
  }
  for (ReportRow& row : rows) {
    std::vector<std::string> parts;
    for (const auto& [key, value] : row.settings.items()) {
      if (values[row.name][key].size() > 1 && !value.is_null())
        parts.push_back(fmt::format("{} {}", key, plain_text(value)));
    }
    const auto label = [&] {
      return parts.empty() ? row.name : fmt::format("{} ({})", row.name, fmt::join(parts, ", "));
    };
    row.trained = label();
    if (!row.is_clean()) parts.push_back("under " + row.condition);
    row.label = label();
  }
}

}  // namespace

Figure ReportRow::accuracy(const std::string& rule) const {
  return figure(Measure::accuracy(rule)).value_or(Figure{NAN});
}

Report::Report(Json results, fs::path folder, const Selection& selection)
    : results_(std::move(results)), folder_(std::move(folder)), top_k_(selection.top_k) {
  rule_ = select_rule(selection.rule).name;
  interpret_json((folder_ / "results.json").string(), [&] {
    paper_numbering_ = results_.value("/config/paper_numbering"_json_pointer, false);
    if (top_k_ == 0) top_k_ = results_.value("/config/top_k"_json_pointer, 0);
    collect_rows();
    // As a check of the entries.
    static_cast<void>(further_measures());
    static_cast<void>(describe_splits(entries()));
    static_cast<void>(describe_balance(entries(), rule_));
  });
  select(selection);
}

void Report::collect_rows() {
  std::map<Json, size_t> positions;
  const auto row_for = [&](const Json& entry) -> ReportRow& {
    ReportRow row = row_of(entry, results_);
    const auto [position, added] =
        positions.emplace(Json{row.name, row.layer, row.settings, row.condition}, rows_.size());
    if (added) rows_.push_back(std::move(row));
    return rows_[position->second];
  };
  for (const Json& entry : results_.at("results")) {
    if (is_selection(entry)) {
      static_cast<void>(describe_selection(entry, true));  // as a check
      selections_.push_back(&entry);
      continue;
    }
    if (!entry.at("track").contains(rule_))
      throw InputError("{} has no figures under the {} rule.", folder_.string(), rule_);
    ReportRow& row = row_for(entry);
    row.entries.push_back(&entry);
    // A damaged entry shows here, where the error can name the file.
    if (!std::isfinite(row.figure(Measure::accuracy("segment")).value_or(Figure()).mean +
                       row.accuracy(rule_).mean))
      throw InputError("{} has an accuracy that is not a number.", folder_.string());
  }
  for (const Json& entry : results_.value("unfinished", Json::array())) {
    ReportRow& row = row_for(entry);
    ++row.unfinished;
    row.error = entry.value("error", row.error);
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
                  [&](const ReportRow& row) { return std::ranges::count(wanted, row.layer) == 0; });
  }
  const auto has_no_entry = [](const ReportRow& row) { return row.entries.empty(); };
  std::ranges::copy_if(rows_, std::back_inserter(unfinished_rows_), has_no_entry);
  std::erase_if(rows_, has_no_entry);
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

std::vector<const ReportRow*> Report::best_rows() const {
  std::vector<const ReportRow*> best;
  for (const std::span<const ReportRow> group : groups()) {
    best.push_back(
        &*std::ranges::max_element(group, {}, [&](auto& row) { return row.accuracy(rule_).mean; }));
  }
  return best;
}

std::vector<const Json*> Report::entries() const {
  std::vector<const Json*> all;
  for (const ReportRow& row : rows_) all.insert(all.end(), row.entries.begin(), row.entries.end());
  return all;
}

bool Report::has_votes() const {
  return std::ranges::any_of(entries(), [](const Json* entry) { return mgc::has_votes(*entry); });
}

bool Report::has_layers() const {
  return std::ranges::any_of(rows_, &ReportRow::has_layers);
}

std::vector<Measure> Report::further_measures() const {
  return mgc::further_measures(entries(), rule_, top_k_);
}

std::string Report::title_of(const ReportRow& row) const {
  if (!row.has_layers) return row.label;
  if (!paper_numbering_) return fmt::format("{}, layer {}", row.label, row.layer);
  return row.paper_layer ? fmt::format("{}, layer {}", row.label, *row.paper_layer)
                         : fmt::format("{}, mgc layer {}", row.label, row.layer);
}

}  // namespace mgc
