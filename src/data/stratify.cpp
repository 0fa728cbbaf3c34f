#include "data/stratify.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "mgc/data/listing.h"

namespace mgc {
namespace {

/// Tracks that must stay together.
struct Unit {
  /// Positions among the chosen tracks.
  std::vector<size_t> tracks;
  size_t first_genre = 0;
};

// In order of their first track.
std::vector<Unit> find_units(const Dataset& dataset, const std::vector<size_t>& chosen) {
  std::vector<size_t> parent(chosen.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](size_t index) {
    while (parent[index] != index) index = parent[index] = parent[parent[index]];
    return index;
  };
  // Each name as a hash, which differs by its kind. Sorting brings equal ones together.
  std::vector<std::pair<size_t, size_t>> bonds;
  for (size_t index = 0; index < chosen.size(); ++index) {
    const auto bond = [&](size_t kind, const std::string& name) {
      if (!name.empty()) bonds.emplace_back(std::hash<std::string>()(name) + kind, index);
    };
    const Track& track = dataset.tracks[chosen[index]];
    bond(0, track.audio.recording);
    bond(1, track.group);
    bond(2, shared_name(track.id));
    for (const std::string& alias : track.aliases) bond(3, alias);
  }
  std::ranges::sort(bonds);
  for (size_t at = 1; at < bonds.size(); ++at) {
    if (bonds[at].first != bonds[at - 1].first) continue;
    const size_t mine = root(bonds[at].second);
    const size_t theirs = root(bonds[at - 1].second);
    parent[std::max(mine, theirs)] = std::min(mine, theirs);
  }
  std::vector<Unit> units(chosen.size());
  for (size_t index = 0; index < chosen.size(); ++index) units[root(index)].tracks.push_back(index);
  std::erase_if(units, [](const Unit& unit) { return unit.tracks.empty(); });
  return units;
}

}  // namespace

std::vector<size_t> stratify(const Dataset& dataset, const std::vector<size_t>& chosen,
                             const std::vector<double>& shares, Random& random) {
  const std::vector<std::vector<int>> genres = dataset.class_indices();
  std::vector<double> genre_size;
  for (const size_t track : chosen) {
    genre_size.resize(std::max(genre_size.size(), static_cast<size_t>(genres[track].back()) + 1));
    for (const int genre : genres[track]) ++genre_size[genre];
  }
  std::vector<Unit> units = find_units(dataset, chosen);
  for (Unit& unit : units)
    unit.first_genre = static_cast<size_t>(genres[chosen[unit.tracks.front()]].front());
  random.shuffle(units);
  // Large units go first, so that single tracks can even out what they leave. Taking one genre
  // after another lets each one's remainder go to the smallest parts.
  std::ranges::stable_sort(units, {}, [](const Unit& unit) {
    return std::pair(-std::ssize(unit.tracks), unit.first_genre);
  });

  std::vector dealt(shares.size(), std::vector<double>(genre_size.size()));
  std::vector<double> part_size(shares.size());
  std::vector<std::pair<double, double>> costs(shares.size());
  std::vector<size_t> parts(chosen.size());
  for (const Unit& unit : units) {
    std::map<int, double> brought;
    for (const size_t index : unit.tracks) {
      for (const int genre : genres[chosen[index]]) ++brought[genre];
    }
    // How much the unit would add to each part's squared, share-weighted genre counts; then size.
    for (size_t part = 0; part < shares.size(); ++part) {
      double growth = 0;
      for (const auto& [genre, count] : brought)
        growth += count * (2 * dealt[part][genre] + count) / genre_size[genre];
      costs[part] = {growth / shares[part], part_size[part] / shares[part]};
    }
    const auto best = static_cast<size_t>(std::ranges::min_element(costs) - costs.begin());
    for (const auto& [genre, count] : brought) dealt[best][genre] += count;
    part_size[best] += static_cast<double>(unit.tracks.size());
    for (const size_t index : unit.tracks) parts[index] = best;
  }
  return parts;
}

}  // namespace mgc
