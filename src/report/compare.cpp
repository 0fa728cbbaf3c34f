#include "mgc/report/compare.h"

#include <fmt/ranges.h>

#include <set>

#include "mgc/core/disjoint_sets.h"
#include "mgc/core/hash.h"
#include "mgc/core/parallel.h"
#include "mgc/core/text.h"
#include "report/table.h"
#include "report/trust.h"

namespace mgc {
namespace {

constexpr size_t contender_limit = 200;
constexpr double significance = 0.05;

/// A row's folds, each by a hash of its test tracks.
struct Folds {
  /// Empty for votes on another model's probabilities, whose training is not known.
  std::string split;
  std::set<uint64_t> seeds;
  std::map<std::string, FoldResult> by_tested;

  Folds(const Entries& entries, const Hits& hits) : split(entries[0]->experiment.protocol.split) {
    std::map<std::tuple<uint64_t, int, int>, std::string> tested;
    for (const auto& [id, track] : hits) {
      for (const auto& fold : track.folds) tested[fold] += id + '\n';
    }
    for (const Result* entry : entries) {
      const uint64_t seed = entry->experiment.protocol.seed;
      seeds.insert(seed);
      for (const FoldResult& fold : entry->folds)
        by_tested[hash_text(tested[{seed, fold.repeat, fold.number}])] = fold;
    }
  }
};

struct Contender {
  std::string title;
  size_t folder = 0;
  Hits hits;
  TrackGroups groups;
  double accuracy = 0;
  Folds folds;
};

double share_of(const TrackHits& track) {
  return track.hits.sum / track.hits.weight;
}

void add_contenders(std::vector<Contender>& contenders, const std::vector<fs::path>& folders,
                    size_t index, const CompareSettings& settings) {
  const fs::path& folder = folders[index];
  const Report report(read_results(folder), folder, settings.selection);
  const std::vector<Result>& selections = report.results().selections;
  const auto add = [&](const std::string& title, const Entries& entries) {
    if (contenders.size() == contender_limit)
      throw InputError("there are over {} rows to compare. Choose some with --only and --layers.",
                       contender_limit);
    const bool alone = (settings.selected ? selections.size() : report.rows().size()) == 1;
    const std::string name =
        folders.size() == 1 ? title : folder.string() + (alone ? "" : ": " + title);
    const Hits hits = read_hits(folder, report.results(), entries, report.rule());
    Contender& one = contenders.emplace_back(
        Contender{name, index, hits, read_groups(folder / entries[0]->run), 0, {entries, hits}});
    for (const auto& [id, track] : one.hits)
      one.accuracy += share_of(track) / static_cast<double>(one.hits.size());
  };
  if (report.rows().empty())
    throw InputError("{} has no finished job to compare.", folder.string());
  if (settings.selected && selections.empty())
    throw InputError("{} has no selected result.", folder.string());
  if (!settings.selected) {
    for (const ReportRow& row : report.rows()) add(report.title_of(row), row.entries);
    return;
  }
  std::map<std::string, Entries> by_split;
  for (const Result& entry : selections)
    by_split[entry.experiment.protocol.split].push_back(&entry);
  for (const auto& [split, entries] : by_split) add("selected, split " + split, entries);
}

// Nothing if they were tested on the same tracks with the same labels.
std::optional<std::string> difference_in_tracks(const Contender& first, const Contender& second) {
  for (const auto& [one, other] : {std::pair{&first, &second}, {&second, &first}}) {
    for (const auto& [id, track] : one->hits) {
      const auto found = other->hits.find(id);
      if (found == other->hits.end())
        return fmt::format("{} is tested in {}, and not in {}", id, one->title, other->title);
      if (found->second.label != track.label &&
          name_key(found->second.label) != name_key(track.label))
        return fmt::format("{} is {} in {}, and {} in {}", id, track.label, one->title,
                           found->second.label, other->title);
    }
  }
  return std::nullopt;
}

// On one split, a head that stops early holds out some of the tracks that another trains on.
bool train_alike(const FoldResult& first, const FoldResult& second, bool on_one_split) {
  return (first.untested.empty() || second.untested.empty() || first.untested == second.untested) &&
         first.train_tracks + first.validation_tracks ==
             second.train_tracks + second.validation_tracks &&
         (on_one_split ||
          (first.train_tracks == second.train_tracks && first.held_back == second.held_back));
}

// A model that was trained on more tracks, or on easier ones, wins by that alone.
std::optional<std::string> difference_in_folds(const Contender& first, const Contender& second) {
  const Folds& mine = first.folds;
  const Folds& theirs = second.folds;
  const auto is_alike = [&](const auto& one, const auto& other) {
    return one.first == other.first &&
           train_alike(one.second, other.second, mine.split == theirs.split);
  };
  if (mine.split.empty() || theirs.split.empty() ||
      std::ranges::equal(mine.by_tested, theirs.by_tested, is_alike))
    return std::nullopt;
  const auto describe = [](const Contender& one) {
    std::set<size_t> sizes;
    for (const auto& [tested, fold] : one.folds.by_tested) sizes.insert(fold.train_tracks);
    return fmt::format("{} has the split {} with seed {} ({} of {} training tracks)", one.title,
                       one.folds.split, fmt::join(one.folds.seeds, ", "),
                       count_of(one.folds.by_tested.size(), "fold"), span_of(sizes));
  };
  const bool look_alike = mine.split == theirs.split && mine.seeds == theirs.seeds;
  return fmt::format(
      "{}, and {}{}", describe(first), describe(second),
      look_alike ? ", with other tracks in them, as other data or --groups gives" : "");
}

// Tracks count as related if either run knows that they are.
std::vector<Tally> differences_by_group(const Contender& first, const Contender& second) {
  DisjointSets sets(first.hits.size());
  for (const TrackGroups* groups : {&first.groups, &second.groups}) {
    std::unordered_map<size_t, size_t> members;
    for (size_t index = 0; const auto& [id, track] : first.hits) {
      if (const auto group = groups->find(id); group != groups->end())
        sets.join(index, members.try_emplace(group->second, index).first->second);
      ++index;
    }
  }
  std::vector<Tally> tallies(first.hits.size());
  auto theirs = second.hits.begin();
  for (size_t index = 0; const auto& [id, track] : first.hits) {
    Tally& tally = tallies[sets.find(index++)];
    tally = {tally.sum + share_of(track) - share_of((theirs++)->second), tally.weight + 1};
  }
  std::erase(tallies, Tally());
  return tallies;
}

using Pair = std::pair<const Contender*, const Contender*>;

// One folder may hold several splits, so there only the rows with the same folds meet.
std::vector<Pair> find_pairs(std::vector<Contender>& contenders, bool one_folder,
                             bool different_folds) {
  if (one_folder) std::ranges::stable_sort(contenders, std::greater(), &Contender::accuracy);
  std::vector<Pair> pairs;
  std::string obstacle;
  for (auto first = contenders.begin(); first != contenders.end(); ++first) {
    for (auto second = first + 1; second != contenders.end(); ++second) {
      if (!one_folder && first->folder == second->folder) continue;
      if (const auto tracks = difference_in_tracks(*first, *second)) {
        obstacle = fmt::format("the same test tracks with the same labels, but {}.", *tracks);
      } else if (const auto folds = difference_in_folds(*first, *second);
                 folds && !different_folds) {
        obstacle = fmt::format(
            "the same folds, but {}. A difference may come from that alone. To test it anyway, "
            "give --different-folds.",
            *folds);
      } else {
        pairs.emplace_back(&*first, &*second);
      }
    }
  }
  if (!obstacle.empty() && (!one_folder || pairs.empty()))
    throw InputError("a paired test needs {}", obstacle);
  if (pairs.empty())
    throw InputError("there is only one row. Give a second run to compare it with.");
  return pairs;
}

}  // namespace

Json compare_results(const std::vector<fs::path>& folders, const CompareSettings& settings) {
  if (settings.selected && !(settings.selection.only + settings.selection.layers).empty())
    throw InputError(
        "--selected has chosen among all rows, so it cannot go with --only or --layers.");
  std::vector<Contender> contenders;
  for (size_t index = 0; index < folders.size(); ++index)
    add_contenders(contenders, folders, index, settings);
  const std::vector<Pair> pairs =
      find_pairs(contenders, folders.size() == 1, settings.different_folds);
  std::vector<double> p_values(pairs.size());
  parallel_for(std::ssize(pairs), [&](int64_t index) {
    p_values[index] =
        paired_p_value(differences_by_group(*pairs[index].first, *pairs[index].second));
  });
  // The best row was picked after a look at all, so all pairs count even where few are listed.
  const std::vector<double> corrected = correct_p_values(p_values);
  std::set<const Contender*> beaten;
  Json listed = Json::array();
  for (size_t index = 0; index < pairs.size(); ++index) {
    const auto [first, second] = pairs[index];
    if (folders.size() == 1 && !settings.all_pairs && beaten.contains(first)) continue;
    beaten.insert(second);
    const std::vector<Tally> differences = differences_by_group(*first, *second);
    const auto [low, high] = paired_interval(differences);
    listed.push_back({{"a", first->title},
                      {"b", second->title},
                      {"accuracy_a", first->accuracy},
                      {"accuracy_b", second->accuracy},
                      {"difference", first->accuracy - second->accuracy},
                      {"interval", {low, high}},
                      {"tracks", first->hits.size()},
                      {"groups", differences.size()},
                      {"same_folds", !difference_in_folds(*first, *second)},
                      {"p", p_values[index]},
                      {"corrected_p", corrected[index]},
                      {"significant", corrected[index] < significance}});
  }
  return {{"rule", settings.selected ? "selected" : lower(settings.selection.rule)},
          {"tests", pairs.size()},
          {"pairs", listed}};
}

std::string format_comparison(const Json& comparison) {
  const bool many = comparison.at("tests") > 1;
  const auto points = [](const Json& share) { return 100 * share.get<double>(); };
  const auto chance = [](const Json& p) {
    return p < 0.0001 ? "< 0.0001" : fmt::format("{:.4f}", p.get<double>());
  };
  std::vector<Row> rows{{"A", "B", "A (%)", "B (%)", "A - B", "95% interval", "Tracks", "Groups",
                         many ? "Corrected p" : "p", "Better"}};
  for (const Json& pair : comparison.at("pairs")) {
    rows.push_back(
        {pair.at("a"), pair.at("b"), fmt::format("{:.1f}", points(pair.at("accuracy_a"))),
         fmt::format("{:.1f}", points(pair.at("accuracy_b"))),
         fmt::format("{:+.1f}", points(pair.at("difference"))),
         fmt::format("{:+.1f} to {:+.1f}", points(pair.at("interval")[0]),
                     points(pair.at("interval")[1])),
         pair.at("tracks").dump(), pair.at("groups").dump(), chance(pair.at("corrected_p")),
         pair.at("significant") == false ? "unclear"
         : pair.at("difference") > 0     ? "A"
                                         : "B"});
  }
  const Json& pairs = comparison.at("pairs");
  const bool same_folds = std::all_of(
      pairs.begin(), pairs.end(), [](const Json& pair) { return pair.at("same_folds") == true; });
  return fmt::format(
      "{}\nA paired test on the test tracks under the {} rule, at the 5% level{}.\n{}",
      align_columns(rows, 2), plain_text(comparison.at("rule")),
      many ? fmt::format(", with Holm's correction for {} pairs. The intervals are not corrected",
                         comparison.at("tests").dump())
           : "",
      same_folds ? "" : "The folds differ, so a difference need not come from the models.\n");
}

}  // namespace mgc
