#include "mgc/experiment/keys.h"
#include "mgc/report/summary.h"
#include "mgc/report/tables.h"
#include "support.h"

namespace mgc {
namespace {

using testing::Contains;
using testing::HasSubstr;

// Two folds of ten tracks, of which the first has `hits` right and the second all.
Result result_of(const Experiment& experiment, int hits, size_t classes = 2) {
  Result result{Subject{resolve(experiment), experiment.features.model, "2"}};
  for (size_t label = 0; label < classes; ++label)
    result.classes.push_back(fmt::format("genre {:04}", label));
  result.track["sum"] =
      Scores::of({{classes, {{{0, 0}, hits}, {{0, 1}, 10 - hits}}}, {classes, {{{1, 1}, 10}}}},
                 result.classes);
  result.folds.assign(2, {.train_tracks = 90, .test_tracks = 10});
  return result;
}

TEST(Report, AveragesTheSeedsOfARow) {
  const Experiment first{.features = {"wavlm"}};
  Experiment second = first;
  second.protocol.seed = 1;
  const Report report({.results = {result_of(first, 4), result_of(second, 8)}}, "");
  ASSERT_EQ(report.rows().size(), 1);
  EXPECT_EQ(format_figure(report.headline_of(report.rows()[0]), 1), "80.0 ± 28.3");
  EXPECT_EQ(report.caption(),
            "Track accuracy (%), mean ± std over 2 folds, averaged over 2 seeds.");
}

TEST(Report, SaysWhatAllRowsShareAndWhatIsNotByDefault) {
  const Experiment experiment{.features = {.model = "wavlm", .window = 10},
                              .head = {.name = "logreg", .pool = "meanstd", .scale = "none"}};
  const Results results{.results = {result_of(experiment, 4)}};
  EXPECT_EQ(Report(results, "").notes().at(0),
            "All rows: Linear probe on mean and standard deviation; window 10.0; scale none; 3 "
            "folds.");
  EXPECT_THAT(format_summary(results, 0), HasSubstr("window 10.0, head logreg, pool meanstd"));
}

TEST(Report, NamesAHeadWithoutItsOwnPatienceAndEachDeviationFromThePaper) {
  const Report report({.results = {result_of({.features = {"wavlm"}}, 4),
                                   result_of({.features = {"wavlm"}, .head = {"paper-mlp"}}, 6)}},
                      "");
  EXPECT_EQ(report.rows().at(0).label, "wavlm (head mlp)");
  EXPECT_THAT(report.notes(),
              Contains(HasSubstr("As published, head is paper-mlp for wavlm (head paper-mlp)")));
  EXPECT_THAT(format_csv(report), HasSubstr("wavlm (head paper-mlp),,wavlm,2,,,80.000,28.284"));
}

TEST(Results, GrowWithTheGenresAndNotWithTheirSquare) {
  const Scratch scratch;
  const Results results{.config = Json::object(),
                        .results = {result_of({.features = {"wavlm"}}, 4, 1000)}};
  EXPECT_LT(fs::file_size(scratch.write("results.json", to_text(results))), 300'000);
  EXPECT_EQ(read_results(scratch.path()).results.at(0).any_rule().confusion.cells,
            results.results[0].any_rule().confusion.cells);
}

}  // namespace
}  // namespace mgc
