#include "report/trust.h"

#include <fmt/ranges.h>

#include "mgc/core/text.h"
#include "mgc/data/split.h"
#include "mgc/report/measure.h"

namespace mgc {
namespace {

std::string describe_choice(const Json& fold, const Json& entry,
                            const std::map<Json, std::string>& labels) {
  Row parts;
  if (const auto label = labels.find(fold.value("run", Json())); label != labels.end())
    parts.push_back(label->second);
  else if (entry.at("model") == "selected" || fold.contains("name"))
    parts.push_back(fold.value("name", fold.value("model", "")));
  if (fold.at("layer") != "final" || parts.empty())
    parts.push_back("layer " + plain_text(fold.at("layer")));
  if (entry.at("head") == "selected" && labels.empty()) parts.push_back(fold.at("head"));
  return fmt::format("{} by {}", fmt::join(parts, ", "), plain_text(fold.at("rule")));
}

using Entries = std::vector<const Json*>;

size_t count_tested(const Json& entry) {
  size_t count = 0;
  for (const Json& genre : entry.at("track").front().at("per_genre"))
    count += genre.at("support").get<size_t>();
  return count;
}

// Heads on one split differ in whether they hold out validation tracks.
std::string describe_sizes(const Entries& entries, const std::string& of_split) {
  std::map<std::string, std::set<size_t>> sizes;
  for (const Json* entry : entries) {
    for (const Json& fold : entry->at("folds")) {
      for (const std::string role : {"train", "validation", "test"})
        sizes[role].insert(fold.at(role + "_tracks").get<size_t>());
    }
  }
  return fmt::format("{}{} has {} training, {} validation and {} test tracks.",
                     entries[0]->at("folds").size() > 1 ? "Each fold" : "The fold", of_split,
                     span_of(sizes["train"]), span_of(sizes["validation"]), span_of(sizes["test"]));
}

std::string describe_kept(const Json& relations) {
  struct Wording {
    const char* key;
    const char* noun;
    const char* evidence;
  };
  const char* compared = relations.at("audio_compared") == true ? "sound" : "equal ids or values";
  Row parts;
  for (const auto& [key, noun, evidence] :
       {Wording{"recording", "repeated recording", compared},
        {"name", "song", "the names of clips and copies"},
        {"album", "album", "folder or column"},
        {"artist_tag", "artist", "the files' tags"},
        {"artist_column", "artist", "column"},
        {"gtzan_artist", "artist", "GTZAN's track names and Sturm's index"},
        {"group", "group", "what was given"}}) {
    if (const Json count = relations.at("kept").value(key, Json()); !count.is_null()) {
      parts.push_back(fmt::format("{} with {} (by {})", count_of(count.at("sets"), noun),
                                  count_of(count.at("tracks"), "track"), evidence));
    }
  }
  const bool grouped = relations.at("grouped");
  const std::string ungrouped =
      "With --groups none, songs, albums, artists and groups may lie in several folds.";
  if (parts.empty()) return grouped ? "No tracks were found to belong together." : ungrouped;
  return fmt::format("Kept in one fold: {}.{}", fmt::join(parts, "; "),
                     grouped ? "" : " " + ungrouped);
}

std::string describe_leaks(const Json& entry, const std::string& of_split) {
  const Json& folds = entry.at("folds");
  const auto total = [&](const char* key) {
    size_t sum = 0;
    for (const Json& fold : folds) sum += fold.at(key).get<size_t>();
    return sum;
  };
  return fmt::format(
      "Of {}{}{}, {} share a recording with training{}, as far as mgc can tell.",
      count_of(total("test_tracks"), "test track"),
      folds.back().at("repeat") > 1 ? " over all repeats" : "", of_split,
      total("share_a_recording"),
      folds[0].at("share_a_group").is_null()
          ? ""
          : fmt::format(", and {} share a group, an album or an artist", total("share_a_group")));
}

// Results of format 1 may lack `relations`.
std::string describe_unknown(const Json& entry) {
  const Json relations = entry.value("relations", Json::object());
  const size_t anonymous = relations.value("without_artist", size_t{0});
  Row parts;
  if (entry.at("folds")[0].at("share_a_group").is_null())
    parts.emplace_back("the tracks' artists");
  else if (anonymous > 0)
    parts.push_back("the artists of " + count_of(anonymous, "track"));
  if (!relations.value("audio_compared", true))
    parts.emplace_back("whether unequal tracks repeat a recording, which takes the audio");
  return parts.empty() ? ""
                       : fmt::format("More may leak, since mgc does not know {}.",
                                     fmt::join(parts, ", nor "));
}

}  // namespace

std::string span_of(const std::set<size_t>& counts) {
  return counts.size() == 1 ? std::to_string(*counts.begin())
                            : fmt::format("{} to {}", *counts.begin(), *counts.rbegin());
}

std::vector<std::string> describe_splits(const Entries& entries) {
  std::map<std::string, Entries> by_split;
  for (const Json* entry : entries) {
    if (entry->contains("folds")) by_split[entry->at("split")].push_back(entry);
  }
  if (by_split.empty() && !entries.empty()) {
    return {fmt::format("There are {}. What the model was trained on is not known.",
                        count_of(count_tested(*entries[0]), "test track"))};
  }
  Row sentences;
  for (const auto& [split, own] : by_split) {
    const std::string of_split = by_split.size() > 1 ? " of the split " + split : "";
    sentences.push_back(describe_sizes(own, of_split));
    if (own[0]->contains("relations") && is_drawn(split))
      sentences.push_back(describe_kept(own[0]->at("relations")));
    if (!own[0]->contains("/folds/0/share_a_recording"_json_pointer)) continue;
    sentences.push_back(describe_leaks(*own[0], of_split));
    sentences.push_back(describe_unknown(*own[0]));
  }
  // What holds for several splits stands once, after the last.
  std::set<std::string> seen{""};
  Row distinct;
  for (auto sentence = sentences.rbegin(); sentence != sentences.rend(); ++sentence) {
    if (seen.insert(*sentence).second) distinct.insert(distinct.begin(), *sentence);
  }
  return distinct;
}

std::vector<std::string> describe_balance(const Entries& entries, const std::string& rule) {
  if (entries.empty()) return {};
  const Json& best = *std::ranges::max(entries, {}, [&](const Json* entry) {
    return Measure::accuracy(rule).of({entry}).value_or(Figure()).mean;
  });
  const Json& figures = best.at("track").at(rule);
  const Row classes = best.at("classes");
  Row unpredicted;
  std::pair<size_t, std::string> commonest;
  for (size_t column = 0; column < classes.size(); ++column) {
    const auto predicts_it = [&](const Json& row) { return row.at(column) > 0; };
    const Json& confusion = figures.at("confusion");
    if (std::none_of(confusion.begin(), confusion.end(), predicts_it))
      unpredicted.push_back(classes[column]);
    const size_t support = figures.at("per_genre").at(classes[column]).at("support");
    if (support > commonest.first) commonest = {support, classes[column]};
  }
  Row sentences;
  if (has_uneven_genres(best)) {
    // Results of format 1 may lack the baseline of each fold.
    const double pooled =
        static_cast<double>(commonest.first) / static_cast<double>(count_tested(best));
    sentences.push_back(fmt::format(
        "The genres are uneven: the majority baseline, which always answers {}, scores {:.1f}.",
        best.value("/majority_baseline/genre"_json_pointer, commonest.second),
        100 * best.value("/majority_baseline/mean"_json_pointer, pooled)));
  }
  if (!unpredicted.empty()) {
    sentences.push_back(fmt::format("Never predicted{}: {}.",
                                    entries.size() > 1 ? " by the best row" : "",
                                    list_some(unpredicted, 10)));
  }
  return sentences;
}

std::string describe_selection(const Json& entry, bool name_draw,
                               const std::map<Json, std::string>& labels) {
  Row choices;
  for (const Json& fold : entry.at("folds"))
    choices.push_back(describe_choice(fold, entry, labels));
  const size_t shown = std::min<size_t>(choices.size(), 3);
  return fmt::format(
      "Selected on validation tracks{}: {}, with a 95% interval of {}. The choice{}: {}{}.",
      name_draw ? fmt::format(" (split {}, seed {})", plain_text(entry.at("split")),
                              entry.at("seed").dump())
                : "",
      format_figure(Measure::accuracy("selected").of({&entry}), 1),
      format_interval({&entry}, "selected"), choices.size() > 1 ? " in each fold" : "",
      fmt::join(std::span(choices).first(shown), "; "),
      shown < choices.size() ? fmt::format("; and {} more", choices.size() - shown) : "");
}

std::string format_interval(const std::vector<const Json*>& entries, const std::string& rule) {
  const std::optional<Figure> figure = Measure::accuracy(rule).of(entries);
  return figure && figure->interval
             ? fmt::format("{:.1f} to {:.1f}", figure->interval->low, figure->interval->high)
             : "-";
}

}  // namespace mgc
