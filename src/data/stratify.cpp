#include "data/stratify.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

#include "mgc/data/listing.h"

namespace mgc {
namespace {

using Unit = std::vector<size_t>;

// The sets of tracks that must stay together, in order of their first track.
std::vector<Unit> find_units(const std::vector<const Track*>& tracks) {
  std::vector<size_t> parent(tracks.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](size_t index) {
    while (parent[index] != index) index = parent[index] = parent[parent[index]];
    return index;
  };
  std::unordered_map<std::string, size_t> first_with;
  for (size_t index = 0; index < tracks.size(); ++index) {
    const auto bond = [&](char kind, const std::string& name) {
      if (name.empty()) return;
      const size_t mine = root(index);
      const size_t theirs = root(first_with.try_emplace(kind + name, index).first->second);
      parent[std::max(mine, theirs)] = std::min(mine, theirs);
    };
    const Track& track = *tracks[index];
    bond('r', track.audio.recording);
    bond('g', track.group);
    bond('n', shared_name(track.id));
    for (const std::string& alias : track.aliases) bond('a', alias);
  }
  std::vector<Unit> units(tracks.size());
  for (size_t index = 0; index < tracks.size(); ++index) units[root(index)].push_back(index);
  std::erase_if(units, [](const Unit& unit) { return unit.empty(); });
  return units;
}

}  // namespace

std::vector<size_t> stratify(const Dataset& dataset, const std::vector<size_t>& chosen,
                             const std::vector<double>& shares, Random& random) {
  std::vector<const Track*> tracks;
  tracks.reserve(chosen.size());
  for (const size_t index : chosen) tracks.push_back(&dataset.tracks[index]);
  std::vector<Unit> units = find_units(tracks);
  random.shuffle(units);
  // Large units go first, so that single tracks can even out what they leave. Taking one genre
  // after another lets each one's remainder go to the smallest parts.
  std::ranges::stable_sort(units, {}, [&](const Unit& unit) {
    return std::pair(-std::ssize(unit),
                     std::string_view(dataset.genres_of(*tracks[unit.front()]).front()));
  });

  using Counts = std::map<std::string_view, double>;  // by genre
  const auto count_genres = [&](const Track* track, Counts& counts) {
    for (const std::string& genre : dataset.genres_of(*track)) ++counts[genre];
  };
  Counts genre_size;
  for (const Track* track : tracks) count_genres(track, genre_size);
  std::vector<Counts> dealt(shares.size());
  std::vector<double> part_size(shares.size());
  std::vector<size_t> parts(tracks.size());
  for (const Unit& unit : units) {
    Counts brought;
    for (const size_t index : unit) count_genres(tracks[index], brought);
    // How much the unit would add to each part's squared, share-weighted genre counts; then size.
    std::vector<std::pair<double, double>> costs;
    for (size_t part = 0; part < shares.size(); ++part) {
      double growth = 0;
      for (const auto& [label, count] : brought) {
        growth += count * (2 * dealt[part][label] + count) / genre_size[label];
      }
      costs.emplace_back(growth / shares[part], part_size[part] / shares[part]);
    }
    const auto best =
        static_cast<size_t>(std::min_element(costs.begin(), costs.end()) - costs.begin());
    for (const size_t index : unit) {
      parts[index] = best;
      count_genres(tracks[index], dealt[best]);
      ++part_size[best];
    }
  }
  return parts;
}

}  // namespace mgc
