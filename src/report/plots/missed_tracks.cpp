#include <algorithm>

#include "report/plots/charts.h"
#include "report/plots/plots.h"

namespace mgc {
namespace {

constexpr size_t tracks_shown = 20;

struct Record : TrackHits {
  std::string track;

  [[nodiscard]] double misses() const { return hits.weight - hits.sum; }
  [[nodiscard]] double share() const { return misses() / hits.weight; }
  [[nodiscard]] const std::pair<const std::string, int>& commonest() const {
    return *std::ranges::max_element(mistakes, {}, [](auto& mistake) { return mistake.second; });
  }
};

Hits hits_on_clean_tracks(const Report& report) {
  Entries entries;
  for (const ReportRow& row : report.shown()) {
    std::ranges::copy_if(row.entries, std::back_inserter(entries), [&](const Result* entry) {
      return entry->is_clean() && report.has_hits(*entry);
    });
  }
  return entries.empty() ? Hits()
                         : read_hits(report.folder(), report.results(), entries, report.rule());
}

}  // namespace

void plot_missed_tracks(const Report& report, std::vector<Plot>& plots) {
  if (report.is_tagging()) return;
  std::vector<Record> missed;
  for (auto& [track, record] : hits_on_clean_tracks(report)) {
    if (!record.mistakes.empty()) missed.push_back({std::move(record), track});
  }
  if (missed.empty()) return;
  // Among tracks that are missed equally often, the same mistake each time says more.
  std::ranges::stable_sort(missed, std::greater(), [](const Record& record) {
    return std::pair{record.share(), record.commonest().second};
  });
  std::vector<Bar> bars;
  for (const Record& record : std::span(missed).first(std::min(missed.size(), tracks_shown))) {
    bars.push_back(
        {record.track, record.share(),
         fmt::format("{} of {}; {} taken for {} in {}", record.misses(), record.hits.weight,
                     record.label, record.commonest().first, record.commonest().second)});
  }
  const auto always = std::ranges::count(missed, 1.0, &Record::share);
  plots.push_back({"missed-tracks", "The tracks most often missed",
                   fmt::format("Over every row and seed. Missed at least once: {}. Missed every "
                               "time: {}. Ties stand in order of name.",
                               missed.size(), always),
                   draw_bars("Tests in which the track was missed", bars)});
}

}  // namespace mgc
