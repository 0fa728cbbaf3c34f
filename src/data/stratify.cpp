#include "data/stratify.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "mgc/data/listing.h"

namespace mgc {
namespace {

using Unit = std::vector<size_t>;

// The sets of tracks that must stay together, in order of their first track.
std::vector<Unit> find_units(const std::vector<Track>& tracks) {
  std::vector<size_t> parent(tracks.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](size_t index) {
    while (parent[index] != index) index = parent[index] = parent[parent[index]];
    return index;
  };
  std::map<std::pair<char, std::string>, size_t> first_with;
  for (size_t index = 0; index < tracks.size(); ++index) {
    const Track& track = tracks[index];
    for (const auto& bond : {std::pair{'r', track.audio.recording}, std::pair{'g', track.group},
                             std::pair{'n', shared_name(track.id)}}) {
      if (bond.second.empty()) continue;
      const size_t mine = root(index);
      const size_t theirs = root(first_with.try_emplace(bond, index).first->second);
      parent[std::max(mine, theirs)] = std::min(mine, theirs);
    }
  }
  std::vector<Unit> units(tracks.size());
  for (size_t index = 0; index < tracks.size(); ++index) units[root(index)].push_back(index);
  std::erase_if(units, [](const Unit& unit) { return unit.empty(); });
  return units;
}

}  // namespace

std::vector<size_t> stratify(const std::vector<Track>& tracks, const std::vector<double>& shares,
                             Random& random) {
  std::vector<Unit> units = find_units(tracks);
  random.shuffle(units);
  // Large units go first, so that single tracks can even out what they leave. Taking one genre
  // after another lets each one's remainder go to the smallest parts.
  std::ranges::stable_sort(units, {}, [&](const Unit& unit) {
    return std::pair(-std::ssize(unit), std::string_view(tracks[unit.front()].label));
  });

  std::map<std::string, double> genre_size;
  for (const Track& track : tracks) ++genre_size[track.label];
  std::vector<std::map<std::string, double>> dealt(shares.size());
  std::vector<double> part_size(shares.size());
  std::vector<size_t> parts(tracks.size());
  for (const Unit& unit : units) {
    std::map<std::string, double> brought;
    for (const size_t index : unit) ++brought[tracks[index].label];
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
      ++dealt[best][tracks[index].label];
      ++part_size[best];
    }
  }
  return parts;
}

}  // namespace mgc
