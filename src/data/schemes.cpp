#include "data/schemes.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "mgc/core/log.h"
#include "mgc/core/text.h"
#include "mgc/data/annotations.h"
#include "mgc/io/named_options.h"

namespace mgc {
namespace {

Parts deal(const Population& all, const std::vector<double>& shares, uint64_t seed,
           int repeat = 1) {
  std::vector<size_t> everyone(all.dataset.tracks.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  Random random(seed, repeat == 1 ? "split" : fmt::format("split {}", repeat));
  const std::vector<size_t> parts = stratify(all, everyone, shares, random);
  return {parts.begin(), parts.end()};
}

Turn give_roles(const Parts& parts, const std::function<Role(size_t)>& role_of, int repeat = 1) {
  Turn turn{{}, repeat};
  for (const std::optional<size_t>& part : parts)
    turn.roles.push_back(part ? std::optional(role_of(*part)) : std::nullopt);
  return turn;
}

std::vector<Turn> official_turns(const Population& all, uint64_t /*seed*/) {
  Turn turn;
  for (const Track& track : all.dataset.tracks) {
    if (!turn.roles.emplace_back(parse_role(track.partition)) && track.fault.empty()) {
      throw InputError(
          "--split official needs FMA, ISMIR 2004, folders named train and test, or a CSV "
          "whose split column says train, validation or test; {} has \"{}\".",
          track.id, track.partition);
    }
  }
  return {turn};
}

std::vector<Turn> across_turns(const Population& all, uint64_t /*seed*/) {
  const std::vector<size_t>& families = all.relations.families();
  std::set<size_t> tested;
  std::set<std::string> unknown;
  for (size_t index = 0; index < families.size(); ++index) {
    const Track& track = all.dataset.tracks[index];
    if (track.partition != test_data) continue;
    tested.insert(families[index]);
    unknown.insert(all.dataset.genres_of(track).begin(), all.dataset.genres_of(track).end());
  }
  Turn turn;
  std::vector<std::string> withheld;
  for (size_t index = 0; index < families.size(); ++index) {
    const Track& track = all.dataset.tracks[index];
    std::optional<Role>& role = turn.roles.emplace_back(Role::test);
    if (track.partition == test_data) continue;
    for (const std::string& genre : all.dataset.genres_of(track)) unknown.erase(genre);
    role = tested.contains(families[index]) ? std::nullopt : std::optional(Role::train);
    if (!role) withheld.push_back(track.id);
  }
  if (!unknown.empty()) {
    throw InputError(
        "the test data has genres that the training data lacks: {}. Give --genre-map a CSV of "
        "from,to that renames them, or leaves them out with an empty `to`.",
        list_some({unknown.begin(), unknown.end()}, 20));
  }
  if (!withheld.empty())
    log_info("not training on {} with a recording, an artist or a group that is tested: {}",
             count_of(withheld.size(), "track"), list_some(withheld));
  return {turn};
}

Scheme kfold_scheme(const std::string& name, const std::string& argument) {
  const std::vector<std::string> numbers = split(argument, 'x');
  const int folds = parse_number<int>(trim(numbers.front())).value_or(0);
  const int repeats = numbers.size() == 1 ? 1 : parse_number<int>(trim(numbers.back())).value_or(0);
  if (numbers.size() > 2 || folds < 2 || repeats < 1 || int64_t{folds} * repeats > fold_limit) {
    throw InputError(
        "the split {} must be like kfold:10, or kfold:10x3 for three repeats, with at least 2 "
        "folds and at most {} in all.",
        name, fold_limit);
  }
  return [repeats, count = static_cast<size_t>(folds)](const Population& all, uint64_t seed) {
    std::vector<Turn> turns;
    for (int repeat = 1; repeat <= repeats; ++repeat) {
      const Parts parts = deal(all, std::vector(count, 1.0), seed, repeat);
      std::ranges::move(test_each_part(parts, count, repeat), std::back_inserter(turns));
    }
    return turns;
  };
}

// As scikit-learn's KFold with shuffling, which knows nothing of genres or of related tracks.
Scheme shuffled_scheme(const std::string& name, const std::string& argument) {
  const auto count = Range{2, fold_limit}.parse<size_t>(argument, "the number of folds in " + name);
  return [count](const Population& all, uint64_t seed) {
    Parts parts(all.dataset.tracks.size());
    for (size_t index = 0; index < parts.size(); ++index) parts[index] = index % count;
    Random(seed, "split").shuffle(parts);
    return test_each_part(parts, count);
  };
}

Scheme holdout_scheme(const std::string& name, const std::string& argument) {
  std::vector<double> shares;
  for (const std::string& share : split(argument, '/'))
    shares.push_back(parse_number<double>(trim(share)).value_or(0));
  if (shares.size() < 2 || shares.size() > 3 || std::ranges::min(shares) <= 0 ||
      !(std::abs(std::reduce(shares.begin(), shares.end()) - 100) < 0.11)) {
    throw InputError(
        "the split {} must be like holdout:80/20 (train and test) or holdout:70/15/15 (train, "
        "validation and test), with shares that add up to 100.",
        name);
  }
  return [shares](const Population& all, uint64_t seed) {
    return std::vector{give_roles(deal(all, shares, seed), [&](size_t part) {
      return part + 1 == shares.size() ? Role::test : static_cast<Role>(part);
    })};
  };
}

}  // namespace

std::vector<Turn> rotate_thirds(const Parts& thirds) {
  std::vector<Turn> turns;
  for (const size_t turn : {0U, 1U, 2U}) {
    turns.push_back(give_roles(
        thirds, [&](size_t third) { return static_cast<Role>((third + 3 - turn) % 3); }));
  }
  return turns;
}

std::vector<Turn> test_each_part(const Parts& parts, size_t count, int repeat) {
  std::vector<Turn> turns(count);
  for (size_t tested = 0; tested < count; ++tested) {
    turns[tested] = give_roles(
        parts, [&](size_t part) { return part == tested ? Role::test : Role::train; }, repeat);
  }
  return turns;
}

Scheme named_scheme(const std::string& name) {
  if (name == "3fold") {
    return [](const Population& all, uint64_t seed) {
      return rotate_thirds(deal(all, {1, 1, 1}, seed));
    };
  }
  if (name == "paper") return paper_turns;
  if (name == "fault-filtered") return fault_filtered_turns;
  if (name == "official") return official_turns;
  return name == across_datasets ? across_turns : Scheme();
}

Scheme parse_scheme(const std::string& name) {
  if (Scheme named = named_scheme(name)) return named;
  if (fs::is_regular_file(name))
    return [name](const Population& all, uint64_t /*seed*/) {
      return listed_turns(all.dataset, name);
    };
  if (const std::map<Role, fs::path> lists = find_lists(name); !lists.empty())
    return [lists](const Population& all, uint64_t /*seed*/) {
      return std::vector{turn_from_lists(all.dataset, lists)};
    };
  const std::string kind = lower(name.substr(0, name.find(':')));
  const std::string argument = lower(name.substr(std::min(name.size(), kind.size() + 1)));
  if (kind == "kfold") return kfold_scheme(name, argument);
  if (kind == "shuffled") return shuffled_scheme(name, argument);
  if (kind == "holdout") return holdout_scheme(name, argument);
  throw InputError(
      "the split {} is unknown. Use 3fold, official, paper, fault-filtered, kfold:10, kfold:10x3, "
      "shuffled:5, holdout:80/20, "
      "holdout:70/15/15, a CSV file with the columns track and fold, or a folder with lists like "
      "train.txt and test.txt.{}",
      name,
      did_you_mean(kind, {"3fold", "official", "paper", "fault-filtered", "kfold", "holdout"}));
}

}  // namespace mgc
