#include "mgc/data/split.h"

#include <map>
#include <set>

#include "mgc/data/listing.h"
#include "support.h"

namespace mgc {
namespace {

Dataset random_dataset(Random& random, bool bonded) {
  std::vector<Track> tracks;
  for (uint64_t genre = 2 + random.below(5); genre > 0; --genre) {
    for (uint64_t number = 12 + random.below(40); number > 0; --number) {
      Track& track = tracks.emplace_back();
      track.label = fmt::format("g{}", genre);
      track.id = fmt::format("{}/{}", track.label, number);
      track.audio.recording = track.id;
      if (bonded && random.below(4) == 0) track.group = fmt::format("artist {}", random.below(25));
      if (bonded && random.below(12) == 0)
        track.audio.recording = fmt::format("copy {}", random.below(8));
    }
  }
  return make_dataset(tracks, "test");
}

std::map<std::string, size_t> test_folds(const Dataset& dataset, uint64_t seed) {
  std::map<std::string, size_t> folds;
  const Split split = make_split(dataset, "3fold", seed);
  for (size_t fold = 0; fold < split.size(); ++fold) {
    for (const size_t index : split[fold].test)
      EXPECT_TRUE(folds.emplace(dataset.tracks[index].id, fold).second);
  }
  return folds;
}

TEST(Split, RotatesThirdsAndKeepsRecordingsAndGroupsTogether) {
  for_seeds(200, [](Random& random) {
    const Dataset dataset = random_dataset(random, true);
    const uint64_t seed = random.next();
    const Split split = make_split(dataset, "3fold", seed);
    for (size_t fold = 0; fold < 3; ++fold) {
      EXPECT_EQ(split[fold].validation, split[(fold + 1) % 3].train);
      EXPECT_EQ(split[fold].test, split[(fold + 2) % 3].train);
    }
    const auto folds = test_folds(dataset, seed);
    ASSERT_EQ(folds.size(), dataset.tracks.size());
    std::map<std::string, std::set<size_t>> sides;
    for (const Track& track : dataset.tracks) {
      sides[track.audio.recording].insert(folds.at(track.id));
      if (!track.group.empty()) sides[track.group].insert(folds.at(track.id));
    }
    for (const auto& [bond, seen] : sides) EXPECT_EQ(seen.size(), 1) << bond;
  });
}

TEST(Split, IsStratifiedAndFollowsTheSeed) {
  for_seeds(100, [](Random& random) {
    const Dataset dataset = random_dataset(random, false);
    const auto folds = test_folds(dataset, 1);
    std::map<std::string, std::array<int, 3>> counts;
    for (const Track& track : dataset.tracks) {
      ++counts[track.label][folds.at(track.id)];
      ++counts["all"][folds.at(track.id)];
    }
    for (const auto& [genre, sizes] : counts)
      EXPECT_LE(std::ranges::max(sizes) - std::ranges::min(sizes), 1) << genre;
    EXPECT_EQ(folds, test_folds(dataset, 1));
    EXPECT_NE(folds, test_folds(dataset, 2));
  });
}

TEST(Split, ASkippedTrackMovesNoOther) {
  for_seeds(100, [](Random& random) {
    const Dataset whole = random_dataset(random, false);
    std::vector<Track> tracks = whole.tracks;
    Track& bad = tracks[random.below(tracks.size())];
    bad.fault = "not audio";
    bad.audio = {};
    auto expected = test_folds(whole, 0);
    expected.erase(bad.id);
    EXPECT_EQ(test_folds(make_dataset(tracks, "test"), 0), expected);
  });
}

TEST(Split, OneNameInTwoFormatsStaysTogether) {
  std::vector<Track> tracks;
  for (int number = 0; number < 30; ++number) {
    for (const char* extension : {"wav", "mp3"}) {
      tracks.push_back({.source = fmt::format("data/{}.{}", number, extension),
                        .label = number % 2 == 0 ? "a" : "b"});
    }
  }
  assign_ids(tracks, "data");
  const auto folds = test_folds(make_dataset(tracks, "test"), 0);
  for (int number = 0; number < 30; ++number) {
    EXPECT_EQ(folds.at(fmt::format("{}.wav", number)), folds.at(fmt::format("{}.mp3", number)));
  }
}

TEST(Split, OfficialHoldsOutWholeGroupsWhenItNamesNoValidation) {
  for_seeds(50, [](Random& random) {
    Dataset dataset = random_dataset(random, true);
    for (size_t index = 0; index < dataset.tracks.size(); ++index) {
      dataset.tracks[index].partition = index % 4 == 0 ? "test" : "train";
    }
    const Fold fold = make_split(dataset, "official", 0).at(0);
    EXPECT_EQ(fold.test.size(), (dataset.tracks.size() + 3) / 4);
    for (const size_t index : fold.test) EXPECT_EQ(index % 4, 0);
    const auto share = static_cast<double>(fold.validation.size()) /
                       static_cast<double>(fold.train.size() + fold.validation.size());
    EXPECT_NEAR(share, 0.15, 0.07);
    std::set<std::string> trained;
    for (const size_t index : fold.train) trained.insert(dataset.tracks[index].group);
    trained.erase("");
    for (const size_t index : fold.validation)
      EXPECT_FALSE(trained.contains(dataset.tracks[index].group));
  });
}

// No track is in two roles or in none, and nothing that belongs together is apart.
void expect_clean_sides(const Dataset& dataset, const Fold& fold) {
  std::map<std::string, std::set<const void*>> sides;
  for (const auto* side : {&fold.train, &fold.validation, &fold.test}) {
    for (const size_t index : *side) {
      const Track& track = dataset.tracks[index];
      for (const std::string& bond : {track.id, track.audio.recording, track.group})
        sides[bond].insert(side);
    }
  }
  sides.erase("");
  for (const auto& [bond, seen] : sides) EXPECT_EQ(seen.size(), 1) << bond;
  EXPECT_EQ(fold.train.size() + fold.validation.size() + fold.test.size(), dataset.tracks.size());
}

TEST(Split, KfoldTestsEachTrackOnceInEachRepeat) {
  for_seeds(60, [](Random& random) {
    const Dataset dataset = random_dataset(random, true);
    const size_t folds = 2 + random.below(8);
    const uint64_t seed = random.next();
    const std::string name = fmt::format("kfold:{}x2", folds);
    const Split split = make_split(dataset, name, seed, false);
    const Split validated = make_split(dataset, name, seed, true);
    ASSERT_EQ(split.size(), 2 * folds);
    std::map<std::pair<int, size_t>, int> tests;
    for (size_t index = 0; index < split.size(); ++index) {
      const Fold& fold = split[index];
      EXPECT_EQ(static_cast<size_t>(fold.repeat - 1) * folds + static_cast<size_t>(fold.number),
                index + 1);
      for (const size_t track : fold.test) EXPECT_EQ((++tests[{fold.repeat, track}]), 1);
      expect_clean_sides(dataset, fold);
      expect_clean_sides(dataset, validated[index]);
      EXPECT_TRUE(fold.validation.empty() && !validated[index].validation.empty());
      EXPECT_EQ(fold.test, validated[index].test);
    }
    EXPECT_EQ(tests.size(), 2 * dataset.tracks.size());
    EXPECT_NE(split[0].test, split[folds].test);
  });
}

TEST(Split, HoldoutGivesEachGenreItsShares) {
  for_seeds(60, [](Random& random) {
    const Dataset dataset = random_dataset(random, false);
    const Fold fold = make_split(dataset, "holdout:60/15/25", random.next()).at(0);
    expect_clean_sides(dataset, fold);
    for (const std::string& genre : dataset.classes()) {
      const auto count = [&](const std::vector<size_t>& side) {
        return static_cast<double>(std::ranges::count_if(
            side, [&](size_t index) { return dataset.tracks[index].label == genre; }));
      };
      const double all = count(fold.train) + count(fold.validation) + count(fold.test);
      EXPECT_NEAR(count(fold.validation), 0.15 * all, 1);
      EXPECT_NEAR(count(fold.test), 0.25 * all, 1);
    }
  });
}

TEST(Split, RefusesNamesThatMeanNothing) {
  for (const char* name : {"kfold", "kfold:1", "kfold:3x0", "kfold:3x2x1", "kfold:999x999",
                           "holdout:80", "holdout:80/30", "holdout:100/0", "holdout:nan/20"})
    EXPECT_THAT([&] { require_split_name(name); }, refuses_with("must be like")) << name;
}

TEST(Ids, AreUniqueAndStayInsideAnyFolder) {
  const std::vector<std::string> folders{"",         "rock/",       "../",
                                         "../../x/", "/elsewhere/", "./rock/../"};
  const std::vector<std::string> names{"a.wav",   "a.mp3",      "a.wav.flac", "a",
                                       "b.00001", "b.00001.au", "..wav",      "...wav"};
  for_seeds(500, [&](Random& random) {
    std::vector<Track> tracks(6);
    std::set<fs::path> files;
    for (Track& track : tracks) {
      track.source = fs::path("/data/set") /
                     (folders[random.below(folders.size())] + names[random.below(names.size())]);
      files.insert(track.source.lexically_normal());
    }
    assign_ids(tracks, "/data/set");
    std::set<std::string> ids;
    for (const Track& track : tracks) {
      EXPECT_TRUE(is_contained_name(track.id + ".wav")) << track.id;
      ids.insert(track.id);
    }
    EXPECT_EQ(ids.size(), files.size());
  });
}

}  // namespace
}  // namespace mgc
