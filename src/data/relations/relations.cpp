#include "mgc/data/relations.h"

#include <array>
#include <unordered_set>

#include "data/relations/artists.h"
#include "data/relations/paths.h"
#include "mgc/core/disjoint_sets.h"
#include "mgc/core/parallel.h"
#include "mgc/core/text.h"
#include "mgc/data/gtzan.h"
#include "mgc/data/listing.h"

namespace mgc {
namespace {

using Link = Relations::Link;
using Links = std::span<const Link>;

constexpr std::array<std::string_view, 7> evidence_names{
    "recording", "name", "album", "artist_tag", "artist_column", "gtzan_artist", "group"};

bool is_artist(Evidence evidence) {
  return evidence == Evidence::artist_tag || evidence == Evidence::artist_column;
}

bool is_of_a_song(const Link& link) {
  return link.evidence == Evidence::recording || link.evidence == Evidence::name;
}

// Tags and columns name the same artists.
Link link_to(const std::string& shared, size_t track, Evidence evidence, bool is_weak = false) {
  const Evidence kind = is_artist(evidence) ? Evidence::artist_tag : evidence;
  return {std::hash<std::string>()(shared) + static_cast<size_t>(kind), track, evidence, is_weak};
}

// The first artist of a track is its own, and the others are guests.
void link_artists(const std::vector<Track>& tracks, std::vector<Link>& links) {
  ArtistNames names;
  for (const Track& track : tracks) names.learn(track.artists());
  for (size_t index = 0; index < tracks.size(); ++index) {
    bool is_guest = false;
    for (const auto& [evidence, text] : tracks[index].bonds) {
      for (const std::string& artist : is_artist(evidence) ? names.in(text) : Row())
        links.push_back(link_to(artist, index, evidence, std::exchange(is_guest, true)));
    }
  }
  for (size_t index = 0; const int artist : gtzan_artists(tracks)) {
    if (artist > 0) links.push_back(link_to(std::to_string(artist), index, Evidence::gtzan_artist));
    ++index;
  }
}

std::vector<Link> find_links(const Dataset& dataset) {
  const std::vector<Track>& tracks = dataset.tracks;
  std::vector<Link> links;
  for (size_t index = 0; index < tracks.size(); ++index) {
    const auto link = [&](const std::string& shared, Evidence evidence) {
      if (!shared.empty()) links.push_back(link_to(shared, index, evidence));
    };
    const Track& track = tracks[index];
    link(track.audio.recording, Evidence::recording);
    for (const auto& [recording, shift] : track.audio.repeats.value_or(Repeats()))
      link(recording, Evidence::recording);
    link(shared_name(track.id) + "/", Evidence::recording);
    if (!is_placeholder(track.group)) link(track.group, Evidence::group);
    for (const auto& [evidence, text] : track.bonds) {
      const bool names_a_set = evidence == Evidence::album || evidence == Evidence::group;
      if (evidence == Evidence::recording || (names_a_set && !is_placeholder(text)))
        link(name_key(text), evidence);
    }
  }
  link_artists(tracks, links);
  const TrackPaths paths(dataset);
  for (const auto& [track, song] : paths.songs())
    links.push_back(link_to(song, track, Evidence::name));
  // An album adds little to its artists, and a compilation would chain them.
  for (const auto& [track, album] : paths.albums()) {
    const bool has_artist = !split_artists(tracks[track].artists()).empty();
    links.push_back(link_to(album, track, Evidence::album, has_artist));
  }
  const auto identity = [](const Link& link) { return std::pair(link.key, link.track); };
  std::ranges::stable_sort(links, {}, identity);
  const auto are_alike = [&](const Link& one, const Link& other) {
    return identity(one) == identity(other);
  };
  links.erase(std::unique(links.begin(), links.end(), are_alike), links.end());
  return links;
}

// The links of each key that several tracks have, in order of their first tracks. Hashes differ
// between builds, so no result may depend on their order.
std::vector<Links> shared_sets(Links links) {
  std::vector<Links> sets;
  for (auto first = links.begin(); first != links.end();) {
    const auto end = std::ranges::find_if(first, links.end(),
                                          [&](const Link& link) { return link.key != first->key; });
    if (end - first > 1) sets.emplace_back(first, end);
    first = end;
  }
  std::ranges::sort(sets, [](Links first, Links second) {
    return std::ranges::lexicographical_compare(first, second, {}, &Link::track, &Link::track);
  });
  return sets;
}

// An "artist" of nearly all tracks of every genre, such as the collection's owner, tells no genre
// from another, and could not be kept in one fold.
bool is_everywhere(Links set, const Dataset& dataset) {
  if (4 * set.size() <= 3 * dataset.tracks.size()) return false;
  std::map<std::string_view, int> surplus;
  for (const Track& track : dataset.tracks) surplus[track.label] -= 3;
  for (const Link& link : set) surplus[dataset.tracks[link.track].label] += 4;
  return std::ranges::all_of(surplus, [](const auto& genre) { return genre.second > 0; });
}

bool is_to_keep(Links set, const Dataset& dataset) {
  const Evidence evidence = set.front().evidence;
  if (evidence == Evidence::recording || dataset.is_ungrouped)
    return evidence == Evidence::recording;
  if (evidence == Evidence::name || evidence == Evidence::group) return true;
  return !is_everywhere(set, dataset) && !std::ranges::all_of(set, [&](const Link& link) {
    return dataset.tracks[link.track].is_regrouped;
  });
}

std::vector<size_t> firsts_of(DisjointSets& sets, size_t count) {
  std::vector<size_t> firsts(count);
  for (size_t index = 0; index < count; ++index) firsts[index] = sets.find(index);
  return firsts;
}

// Guests link half of a large catalogue into one family, which no split could deal out. So a weak
// link may make a family of `limit` tracks, or double the largest of those that it is made of.
void join_weakly(DisjointSets& families, const std::vector<Links>& sets, size_t count,
                 size_t limit) {
  std::vector<size_t> sizes(count);
  for (const size_t family : firsts_of(families, count)) ++sizes[family];
  std::vector<size_t> cores = sizes;
  for (const Links set : sets) {
    const auto own = std::ranges::find(set, false, &Link::is_weak);
    for (const Link& link : set) {
      const size_t first = families.find(own == set.end() ? set.front().track : own->track);
      const size_t second = families.find(link.track);
      const size_t size = sizes[first] + sizes[second];
      const size_t core = std::max(cores[first], cores[second]);
      if (first == second || size > std::max(limit, 2 * core)) continue;
      families.join(first, second);
      sizes[families.find(first)] = size;
      cores[families.find(first)] = core;
    }
  }
}

std::map<Evidence, Relations::Count> count_kept(const std::vector<Links>& sets,
                                                const std::vector<size_t>& families) {
  std::map<Evidence, DisjointSets> joined;
  for (const Links set : sets) {
    DisjointSets& own = joined.try_emplace(set.front().evidence, families.size()).first->second;
    std::map<size_t, size_t> firsts;  // by family
    for (const Link& link : set)
      own.join(link.track, firsts.try_emplace(families[link.track], link.track).first->second);
  }
  std::map<Evidence, Relations::Count> kept;
  for (auto& [evidence, own] : joined) {
    std::unordered_map<size_t, size_t> sizes;
    for (const size_t first : firsts_of(own, families.size())) ++sizes[first];
    for (const auto& [first, size] : sizes) {
      if (size > 1) kept[evidence] = {kept[evidence].sets + 1, kept[evidence].tracks + size};
    }
  }
  return kept;
}

}  // namespace

Relations::Relations(const Dataset& dataset) : links_(find_links(dataset)) {
  const size_t count = dataset.tracks.size();
  std::vector<Links> sets = shared_sets(links_);
  const auto join = [&](const auto& counts) {
    DisjointSets joined(count);
    for (const Links set : sets) {
      const auto first = std::ranges::find_if(set, counts);
      for (const Link& link : set) {
        if (counts(link)) joined.join(first->track, link.track);
      }
    }
    return joined;
  };
  DisjointSets joined = join([](const Link& link) { return link.evidence == Evidence::recording; });
  recordings_ = firsts_of(joined, count);
  joined = join(is_of_a_song);
  songs_ = firsts_of(joined, count);

  std::erase_if(sets, [&](Links set) { return !is_to_keep(set, dataset); });
  joined = join([](const Link& link) { return !link.is_weak; });
  const size_t third_of_a_genre = count / dataset.classes().size() / 3;
  join_weakly(joined, sets, count, std::max<size_t>(50, third_of_a_genre));
  families_ = firsts_of(joined, count);
  kept_ = count_kept(sets, families_);

  std::erase_if(links_, is_of_a_song);
  std::vector<bool> is_credited(count);
  for (const Link& link : links_) {
    if (link.evidence != Evidence::album) is_credited[link.track] = true;
  }
  anonymous_ = static_cast<size_t>(std::count(is_credited.begin(), is_credited.end(), false));
}

std::vector<Leak> Relations::count_leaks(const Split& split) const {
  std::vector<Leak> leaks(split.size());
  parallel_for(std::ssize(split), [&](int64_t index) {
    const Fold& fold = split[index];
    std::vector<bool> is_learnt(songs_.size());
    std::vector<bool> is_song_learnt(songs_.size());
    for (const auto* role : {&fold.train, &fold.validation}) {
      if (role == &fold.validation && !fold.validation_is_held_out) continue;
      for (const size_t track : *role) is_learnt[track] = is_song_learnt[songs_[track]] = true;
    }
    std::unordered_set<size_t> learnt_keys;
    for (const Link& link : links_) {
      if (is_learnt[link.track]) learnt_keys.insert(link.key);
    }
    std::vector<bool> shares(songs_.size());
    for (const Link& link : links_) {
      if (learnt_keys.contains(link.key)) shares[link.track] = true;
    }
    const auto count = [&](auto has_relative) {
      return static_cast<size_t>(std::ranges::count_if(fold.test, has_relative));
    };
    leaks[index].by_recording =
        count([&](size_t track) -> bool { return is_song_learnt[songs_[track]]; });
    if (!links_.empty())
      leaks[index].by_group = count([&](size_t track) -> bool { return shares[track]; });
  });
  return leaks;
}

std::string_view name_of(Evidence evidence) {
  return evidence_names.at(static_cast<size_t>(evidence));
}

Evidence evidence_named(std::string_view name) {
  const auto* found = std::ranges::find(evidence_names, name);
  if (found == evidence_names.end()) throw InputError("{} is no kind of relation.", name);
  return static_cast<Evidence>(found - evidence_names.begin());
}

}  // namespace mgc
