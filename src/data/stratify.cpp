#include "data/stratify.h"

#include <algorithm>
#include <map>

namespace mgc {
namespace {

/// Tracks that must stay together.
struct Unit {
  /// Positions among the chosen tracks.
  std::vector<size_t> tracks;
  size_t first_genre = 0;
};

// In order of their first track.
std::vector<Unit> find_units(const std::vector<size_t>& families,
                             const std::vector<size_t>& chosen) {
  std::vector<size_t> places(families.size(), chosen.size());
  std::vector<Unit> units;
  for (size_t index = 0; index < chosen.size(); ++index) {
    size_t& place = places[families[chosen[index]]];
    place = std::min(place, units.size());
    if (place == units.size()) units.emplace_back();
    units[place].tracks.push_back(index);
  }
  return units;
}

}  // namespace

std::vector<size_t> stratify(const Population& all, const std::vector<size_t>& chosen,
                             const std::vector<double>& shares, Random& random) {
  const std::vector<std::vector<int>>& genres = all.genres;
  std::vector<double> genre_size;
  for (const size_t track : chosen) {
    genre_size.resize(std::max(genre_size.size(), static_cast<size_t>(genres[track].back()) + 1));
    for (const int genre : genres[track]) ++genre_size[genre];
  }
  std::vector<Unit> units = find_units(all.relations.families(), chosen);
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
