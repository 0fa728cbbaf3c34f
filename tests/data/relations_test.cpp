#include "mgc/data/relations.h"

#include <set>

#include "mgc/data/annotations.h"
#include "mgc/data/listing.h"
#include "mgc/data/table.h"
#include "mgc/features/source.h"
#include "support.h"

namespace mgc {
namespace {

/// A track, and the number that it shares with all that belong with it.
struct Planted {
  std::string name;
  std::string label;
  std::string artist;
  size_t family = 0;
};

std::string pick(Random& random, const Row& choices) {
  return choices[random.below(choices.size())];
}

// Without vowels, so that it is no word that means anything in a name.
std::string word(Random& random) {
  std::string text;
  while (text.size() < 9) text += "bcdfghjklqwz"[random.below(12)];
  return text;
}

// Each genre has single tracks that only count through it, songs in clips or copies, and, as the
// input allows, albums or artists.
std::vector<Planted> plant(Random& random, bool has_artists) {
  const Row clips{
      "{}.{}",   "{}_{}",  "{}-00{}",  "{}_clip{}",         "{} part {}", "{}_seg_{}_pitch+2",
      "{} ({})", "{}_{}s", "{}_aug{}", "{0}_{1}000_{1}999", "aug{1}_{0}", "clip_{1}_{0}"};
  const Row copies{"", "_pitch", "_time_stretch_1.1", " - Copy", "-white-noise-10db", ".speed0.9"};
  const Row spellings{"{}", "The {}", "{}, The", "{} feat. Nobody{}", "{}; Various Artists", "{}!"};
  const Row counters{"{}_{:03}", "{}-{}", "track {1:02}", "{1:04}"};
  std::vector<Planted> tracks;
  size_t family = 0;
  for (const std::string genre : {"funk", "soul", "tango"}) {
    const auto add = [&](const std::string& name, const std::string& artist = "") {
      tracks.push_back({fmt::format("{}/{}", genre, name), genre, artist, family});
    };
    const std::string counter = pick(random, counters);
    for (uint64_t number = 4 + random.below(9); number > 0; --number, ++family) {
      add(fmt::format(fmt::runtime(counter), genre, number),
          has_artists ? pick(random, {"", "Unknown", "Various Artists", "N/A", "[unknown]"}) : "");
    }
    for (int song = 0; song < 3; ++song, ++family) {
      const std::string name = word(random) + pick(random, {"", "7", ".00115"});
      const std::string pattern = pick(random, clips);
      const bool is_cut = random.below(2) == 0;
      for (size_t part = 0, parts = 2 + random.below(4); part < parts; ++part)
        add(is_cut ? fmt::format(fmt::runtime(pattern), name, part) : name + copies[part]);
    }
    for (int set = 0; set < 3; ++set, ++family) {
      const std::string name = word(random);
      for (uint64_t number = 2 + random.below(3); number > 0; --number) {
        if (has_artists)
          add(word(random),
              fmt::format(fmt::runtime(pick(random, spellings)), name, tracks.size()));
        if (!has_artists) add(fmt::format("{}/{}0{}", name, pick(random, {"", "CD1/"}), number));
      }
    }
  }
  return tracks;
}

void expect_planted_families(const Dataset& dataset, const std::vector<Planted>& planted,
                             Random& random) {
  ASSERT_EQ(dataset.tracks.size(), planted.size());
  std::map<std::string, size_t> truth;
  for (const Planted& track : planted) truth[track.name] = track.family;
  const auto family_of = [&](size_t track) {
    return truth.at(shared_name(dataset.tracks[track].id));
  };
  const std::vector<size_t> found = Relations(dataset).families();
  for (size_t first = 0; first < found.size(); ++first) {
    for (size_t second = 0; second < first; ++second) {
      ASSERT_EQ(found[first] == found[second], family_of(first) == family_of(second))
          << dataset.tracks[first].id << " and " << dataset.tracks[second].id;
    }
  }
  const std::string name = pick(random, {"3fold", "kfold:4x2", "holdout:60/40"});
  for (const Fold& fold : make_split(dataset, name, random.next())) {
    std::map<size_t, std::set<const void*>> sides;
    for (const auto* side : {&fold.train, &fold.validation, &fold.test}) {
      for (const size_t track : *side) sides[family_of(track)].insert(side);
    }
    for (const auto& [family, seen] : sides) EXPECT_EQ(seen.size(), 1) << name;
  }
}

// With one feature, which differs in every row.
fs::path write_list(const Scratch& scratch, const std::vector<Planted>& planted,
                    const Row& header) {
  std::string text = csv_line(header);
  for (Random random(0, "features"); const Planted& track : planted)
    text += csv_line(
        {track.name + ".wav", track.label, track.artist, fmt::format("0.{}", random.next())});
  return scratch.write("list.csv", text);
}

void touch(const Scratch& scratch, const std::string& name) {
  fs::create_directories((scratch.path() / name).parent_path());
  static_cast<void>(scratch.write(name, ""));
}

TEST(Relations, OfAFolder) {
  for_seeds(40, [](Random& random) {
    const Scratch scratch;
    const std::vector<Planted> planted = plant(random, false);
    for (const Planted& track : planted) touch(scratch, track.name + ".wav");
    expect_planted_families(load_dataset({scratch.path()}), planted, random);
  });
}

TEST(Relations, OfAManifest) {
  for_seeds(60, [](Random& random) {
    const Scratch scratch;
    const std::vector<Planted> planted = plant(random, random.below(3) > 0);
    const Row header{pick(random, {"path", "Filename"}), pick(random, {"label", "Genre"}),
                     pick(random, {"artist", "Artist Name", "performer"}), "x"};
    expect_planted_families(load_dataset({write_list(scratch, planted, header)}), planted, random);
  });
}

TEST(Relations, OfATable) {
  for_seeds(60, [](Random& random) {
    const Scratch scratch;
    const std::vector<Planted> planted = plant(random, random.below(3) > 0);
    const Row header{"filename", "genre", pick(random, {"artists", "artist_id", "track.artist"}),
                     "x"};
    expect_planted_families(read_table({.path = write_list(scratch, planted, header)}).dataset,
                            planted, random);
  });
}

TEST(Relations, OfEmbeddings) {
  for_seeds(10, [](Random& random) {
    const Scratch scratch;
    const std::vector<Planted> planted = plant(random, random.below(3) > 0);
    for (float value = 0; const Planted& track : planted)
      write_safetensors(scratch.path() / (track.name + ".safetensors"), {{"x", {{1}, {++value}}}},
                        {});
    const fs::path labels = write_list(scratch, planted, {"track", "label", "artist", "x"});
    expect_planted_families(open_features({scratch.path(), labels}, "all").dataset, planted,
                            random);
  });
}

Dataset dataset_of(const Row& ids) {
  std::vector<Track> tracks;
  for (const std::string& id : ids) tracks.push_back({.id = id, .label = "a"});
  for (int number = 0; number < 9; ++number)
    tracks.push_back({.id = fmt::format("~{}", number), .label = "a"});
  return make_dataset(tracks, "test");
}

bool are_joined(const Row& ids) {
  const std::vector<size_t> families = Relations(dataset_of(ids)).families();
  return families[0] == families[1];
}

TEST(Relations, ReadsNamesAsPeopleWriteThem) {
  for (const Row& ids : {Row{"x", "x_3fa9"},
                         {"x", "x_warbled", "y", "y_warbled"},
                         {"Tune (Live)", "tune"},
                         {"aug/x", "orig/x"},
                         {"test/x_1", "train/x_0"},
                         {"blues.00000", "blues.00001"}})
    EXPECT_TRUE(are_joined(ids)) << ids[1];
  for (const Row& ids : {Row{"love", "love_me_do"},
                         {"blue_moon", "blue_sky", "red_moon", "red_sky"},
                         {"test/1", "train/1"},
                         {"rock_00000", "rock_00001"},
                         {"blues.00000", "blues.00012"}})
    EXPECT_FALSE(are_joined(ids)) << ids[1];
}

TEST(Relations, ANameThatCountsThroughAGenreOrACollectionJoinsNothing) {
  for (const char* ending : {"_clip1", "_warbled"}) {
    std::vector<Track> tracks;
    for (int number = 0; number < 40; ++number) {
      const std::string name = fmt::format("{}_{:02}", number < 20 ? "web" : "radio", number);
      for (const std::string& id : {name, name + ending})
        tracks.push_back(
            {.id = id, .label = fmt::format("g{}", ending[1] == 'c' ? number / 20 : number % 4)});
    }
    const std::vector<size_t> families = Relations(make_dataset(tracks, "test")).families();
    for (size_t track = 0; track < families.size(); ++track)
      EXPECT_EQ(families[track], track / 2 * 2);
  }
}

TEST(Relations, GuestsJoinArtistsButChainNoCatalogue) {
  std::vector<Track> tracks;
  tracks.reserve(600);
  for (int number = 0; number < 600; ++number) {
    tracks.push_back({.id = fmt::format("{:03}", number),
                      .label = number % 2 == 0 ? "a" : "b",
                      .bonds = {{Evidence::artist_column,
                                 fmt::format("Band {};Band {}", number / 3, number / 3 + 1)}}});
  }
  const Dataset dataset = make_dataset(tracks, "test");
  const Relations relations(dataset);
  const std::vector<size_t>& families = relations.families();
  EXPECT_EQ(families[0], families[3]);
  for (size_t track = 0; track < 600; ++track) {
    EXPECT_EQ(families[track], families[track / 3 * 3]);
    EXPECT_LE(std::ranges::count(families, families[track]), 100);
  }
  size_t leaks = 0;
  for (const Leak& leak : relations.count_leaks(make_split(dataset, "kfold:3", 0, false)))
    leaks += leak.by_group.value_or(0);
  EXPECT_GT(leaks, 0);  // what could not be kept together is counted
}

TEST(Relations, WithoutGroupsOnlyRecordingsStayTogether) {
  Dataset dataset = dataset_of({"x_0", "x_1", "y.mp3", "y.wav"});
  assign_groups(dataset, "none");
  std::vector<size_t> families = Relations(dataset).families();
  families.resize(4);
  EXPECT_THAT(families, testing::ElementsAre(0, 1, 2, 2));
}

}  // namespace
}  // namespace mgc
