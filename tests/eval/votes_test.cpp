#include "mgc/eval/votes.h"

#include "support.h"

namespace mgc {
namespace {

using Segments = std::vector<std::vector<double>>;

// In the order majority, sum, product, weighted.
std::vector<int> winners(const Segments& segments) {
  Ballot ballot(segments[0].size());
  for (const auto& segment : segments) ballot.add(segment);
  std::vector<int> all;
  for (const Rule& rule : all_rules()) all.push_back(ballot.winner(rule.name));
  return all;
}

TEST(Votes, EachRuleCanHaveItsOwnWinner) {
  // Firsts 3, 1, 0, 2; sums .84, 1.82, 1.67, 1.67; only 2 is never 0; weights .84, .55, 0, 1.01.
  const Segments segments{{0.28, 0.26, 0.24, 0.22}, {0.28, 0.26, 0.24, 0.22},
                          {0.28, 0.26, 0.24, 0.22}, {0.00, 0.49, 0.01, 0.50},
                          {0.00, 0.00, 0.49, 0.51}, {0.00, 0.55, 0.45, 0.00}};
  EXPECT_EQ(winners(segments), (std::vector{0, 1, 2, 3}));
}

TEST(Votes, TiesGoToTheLargerSumAndThenToTheFirstClass) {
  EXPECT_EQ(winners({{0.6, 0.4}, {0.1, 0.9}})[0], 1);
  EXPECT_THAT(winners({{0.3, 0.7}, {0.7, 0.3}}), testing::Each(0));
}

TEST(Votes, TiedClassesShareThePlacesInTheTop) {
  Ballot ballot(5);
  ballot.add(std::vector{0.0, 0.0, 1.0, 0.0, 0.0});
  for (const int label : {0, 4})
    EXPECT_DOUBLE_EQ(ballot.standing("sum", {label}).chance_in_top(3), 0.5);
  EXPECT_DOUBLE_EQ(ballot.standing("sum", {0, 4}).chance_in_top(3), 5.0 / 6);
  EXPECT_DOUBLE_EQ(ballot.standing("sum", {4}).chance_in_top(10), 1);
}

TEST(Votes, TheProductDoesNotUnderflowOnLongTracks) {
  EXPECT_EQ(winners(Segments(400'000, {0.49, 0.51}))[2], 1);
}

TEST(Votes, DoNotDependOnOrderOrRepetition) {
  for_seeds(2000, [](Random& random) {
    // Tenths make ties common.
    Segments segments(1 + random.below(6), std::vector<double>(3));
    for (auto& segment : segments) {
      std::array<int, 3> tenths{};
      for (int count = 0; count < 10; ++count) ++tenths[random.below(3)];
      std::ranges::transform(tenths, segment.begin(), [](int count) { return count / 10.0; });
    }
    Segments doubled = segments;
    doubled.insert(doubled.end(), segments.begin(), segments.end());
    random.shuffle(doubled);
    EXPECT_EQ(winners(doubled), winners(segments));
    Ballot ballot(3);
    for (const auto& segment : segments) ballot.add(segment);
    for (const Rule& rule : all_rules()) {
      EXPECT_EQ(ballot.standing(rule.name, {ballot.winner(rule.name)}).ahead, 0);
      double places = 0;
      for (const int label : {0, 1, 2})
        places += ballot.standing(rule.name, {label}).chance_in_top(2);
      EXPECT_NEAR(places, 2, 1e-12);
    }
  });
}

}  // namespace
}  // namespace mgc
