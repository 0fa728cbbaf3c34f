#include "data/repetitions.h"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>

#include "mgc/core/disjoint_sets.h"
#include "mgc/core/parallel.h"

namespace mgc {
namespace {

// Unrelated music differs in half of its bits.
constexpr double most_wrong_bits = 0.3;
constexpr double compared_seconds = 10;
constexpr double least_shared_seconds = 3;
constexpr double shortest_clip_seconds = 0.5;
// A word is tried against this many of its other occurrences, so a common one costs no more.
constexpr int64_t occurrences_tried = 6;
// Of up to this many copies, every pair is listed.
constexpr size_t fully_listed = 6;

struct Occurrence {
  uint32_t word;
  uint32_t print;
  uint32_t position;

  auto operator<=>(const Occurrence&) const = default;  // NOLINT(modernize-use-nullptr)
};

std::vector<Occurrence> sorted_occurrences(const std::vector<dsp::Fingerprint>& prints) {
  std::vector<Occurrence> occurrences;
  for (uint32_t print = 0; print < prints.size(); ++print) {
    uint32_t previous = 0;
    for (uint32_t position = 0; const uint32_t word : prints[print]) {
      if (word != 0 && word != previous) occurrences.push_back({word, print, position});
      previous = word;
      ++position;
    }
  }
  std::ranges::sort(occurrences);
  // A loop comes back to its words, and would hide those of other recordings.
  size_t kept = 0;
  for (const Occurrence& one : occurrences) {
    if (kept < 2 || occurrences[kept - 2].word != one.word ||
        occurrences[kept - 2].print != one.print)
      occurrences[kept++] = one;
  }
  occurrences.resize(kept);
  return occurrences;
}

// The share of bits that differ around two occurrences of a word, or 1 if too little is there. It
// counts for more in a short clip, which comes close to another by chance more easily.
double wrong_bits(const std::vector<dsp::Fingerprint>& prints, Occurrence one, Occurrence other) {
  const dsp::Fingerprint& first = prints[one.print];
  const dsp::Fingerprint& second = prints[other.print];
  constexpr auto reach = static_cast<size_t>(compared_seconds * dsp::words_per_second / 2);
  const size_t before = std::min({reach, size_t{one.position}, size_t{other.position}});
  const size_t after =
      std::min({reach, first.size() - one.position, second.size() - other.position});
  double words = 0;
  double wrong = 0;
  for (size_t step = 0; step < before + after; ++step) {
    const uint32_t mine = first[one.position - before + step];
    const uint32_t theirs = second[other.position - before + step];
    if (mine == 0 || theirs == 0) continue;
    ++words;
    wrong += std::popcount(mine ^ theirs);
  }
  const double shorter =
      static_cast<double>(std::min(first.size(), second.size())) / dsp::words_per_second;
  const double needed = std::clamp(0.8 * shorter, shortest_clip_seconds, least_shared_seconds);
  const double seconds = words / dsp::words_per_second;
  return seconds < needed
             ? 1
             : wrong / words / 32 * std::sqrt(std::max(least_shared_seconds / seconds, 1.0));
}

struct Match {
  double wrong_bits;
  double shift;

  auto operator<=>(const Match&) const = default;  // NOLINT(modernize-use-nullptr)
};

using Pair = std::pair<size_t, size_t>;

/// The recordings that the pairs so far have joined.
class Copies {
 public:
  explicit Copies(size_t count) : sets_(count), sizes_(count, 1) {}

  void join(Pair pair) {
    if (sets_.find(pair.first) == sets_.find(pair.second)) return;
    const size_t size = sizes_[sets_.find(pair.first)] + sizes_[sets_.find(pair.second)];
    sets_.join(pair.first, pair.second);
    sizes_[sets_.find(pair.first)] = size;
  }

  /// For each recording a number, which it shares with the others of a large set.
  std::vector<size_t> crowds() {
    std::vector<size_t> crowds(sizes_.size());
    for (size_t index = 0; index < crowds.size(); ++index)
      crowds[index] = sizes_[sets_.find(index)] > fully_listed ? sets_.find(index) : index;
    return crowds;
  }

 private:
  DisjointSets sets_;
  std::vector<size_t> sizes_;
};

// Compares the occurrences from `begin` to `end` with those before them, but within no crowd.
std::map<Pair, Match> find_matches(const std::vector<dsp::Fingerprint>& prints,
                                   const std::vector<Occurrence>& occurrences, int64_t begin,
                                   int64_t end, const std::vector<size_t>& crowds) {
  std::mutex mutex;
  std::map<Pair, Match> best;
  parallel_pieces(end - begin, 1 << 12, [&](int64_t from, int64_t to) {
    for (int64_t at = begin + from; at < begin + to; ++at) {
      const Occurrence& later = occurrences[at];
      for (int64_t back = at - 1; back >= 0 && back >= at - occurrences_tried; --back) {
        const Occurrence& earlier = occurrences[back];
        if (earlier.word != later.word) break;
        if (crowds[earlier.print] == crowds[later.print]) continue;
        const Match match{
            wrong_bits(prints, earlier, later),
            (static_cast<double>(earlier.position) - later.position) / dsp::words_per_second};
        if (match.wrong_bits > most_wrong_bits) continue;
        const std::lock_guard lock(mutex);
        Match& known = best.try_emplace({earlier.print, later.print}, match).first->second;
        known = std::min(known, match);
      }
    }
  });
  return best;
}

}  // namespace

std::vector<Repetition> find_repetitions(const std::vector<dsp::Fingerprint>& prints) {
  const std::vector<Occurrence> occurrences = sorted_occurrences(prints);
  // In rounds of a fixed size, so that what is skipped does not depend on the threads.
  const int64_t round = std::max<int64_t>(1 << 16, std::ssize(prints));
  Copies copies(prints.size());
  std::map<Pair, Match> best;
  for (int64_t begin = 0; begin < std::ssize(occurrences); begin += round) {
    const int64_t end = std::min(begin + round, std::ssize(occurrences));
    for (const auto& [pair, match] :
         find_matches(prints, occurrences, begin, end, copies.crowds())) {
      Match& known = best.try_emplace(pair, match).first->second;
      known = std::min(known, match);
      copies.join(pair);
    }
  }
  std::vector<std::pair<Pair, Match>> closest(best.begin(), best.end());
  std::ranges::stable_sort(closest, {}, [](const auto& one) { return one.second.wrong_bits; });
  const std::vector<size_t> crowds = copies.crowds();
  DisjointSets listed(prints.size());
  std::vector<Repetition> repetitions;
  for (const auto& [pair, match] : closest) {
    const auto [first, second] = pair;
    if (crowds[first] == crowds[second] && listed.find(first) == listed.find(second)) continue;
    listed.join(first, second);
    repetitions.push_back({first, second, match.shift});
  }
  return repetitions;
}

}  // namespace mgc
