#include "mgc/report/report.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "mgc/core/text.h"
#include "mgc/encoders/layer.h"
#include "mgc/eval/votes.h"
#include "mgc/experiment/model_filter.h"
#include "mgc/settings/setting.h"

namespace mgc {
namespace {

ReportRow row_of(const Subject& subject) {
  ReportRow row{.name = subject.name(),
                .model = subject.model,
                .layer = subject.layer,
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
    std::vector<std::string> parts;
    for (const Setting* setting : shown[row.name]) {
      if (const Json value = setting->get(row.settings); !value.is_null())
        parts.push_back(fmt::format("{} {}", setting->key, plain_text(value)));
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

Report::Report(Results results, fs::path folder, const Selection& selection)
    : results_(std::move(results)),
      folder_(std::move(folder)),
      rule_(select_rule(selection.rule).name),
      top_k_(selection.top_k > 0 ? selection.top_k : results_.top_k) {
  collect_rows();
  select(selection);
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

Entries Report::entries() const {
  Entries all;
  for (const ReportRow& row : rows_) all.insert(all.end(), row.entries.begin(), row.entries.end());
  return all;
}

bool Report::has_votes() const {
  return std::ranges::any_of(entries(), &Result::has_votes);
}

bool Report::has_layers() const {
  return std::ranges::any_of(rows_, &ReportRow::has_layers);
}

std::vector<Measure> Report::further_measures() const {
  return mgc::further_measures(entries(), rule_, top_k_);
}

std::string Report::title_of(const ReportRow& row) const {
  if (!row.has_layers) return row.label;
  if (!paper_numbering()) return fmt::format("{}, layer {}", row.label, row.layer);
  return row.paper_layer ? fmt::format("{}, layer {}", row.label, *row.paper_layer)
                         : fmt::format("{}, mgc layer {}", row.label, row.layer);
}

}  // namespace mgc
