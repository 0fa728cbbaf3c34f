// Walks the table of settings, so that a new row is tested without a line here.

#include "mgc/experiment/keys.h"
#include "mgc/report/report.h"
#include "support.h"

namespace mgc {
namespace {

// Any text will do where the table lists no choices, but for those that have a grammar.
Json another_value(const Setting& setting, const Json& present) {
  static const std::map<std::string, std::string> texts{
      {"model", "logmel"},  {"layers", "2"},         {"head", "paper-mlp"},
      {"split", "kfold:5"}, {"augment", "white:10"}, {"conditions", "pink:5"}};
  if (texts.contains(setting.key)) return texts.at(setting.key);
  if (present.is_boolean()) return present == false;
  if (present.is_number_integer()) return present.get<int>() + 2;
  if (present.is_number()) return present.get<double>() + 0.25;
  for (const std::string& choice : setting.choices) {
    if (Json(choice) != present && choice != "auto") return choice;
  }
  return "another";
}

class EverySetting : public testing::TestWithParam<std::string> {
 protected:
  EverySetting() {
    before.data.path = scratch.write("table.csv", "");
    if (setting.input != Setting::Input::table) before.features.model = "handcrafted";
    before.head.pool = "mean";
    after = before = resolve(before);
    value = setting.key == "pool" ? "meanstd" : another_value(setting, setting.get(before));
    assign(setting.bind(after), plain_text(value), "the flag");
  }

  static Result result_of(const Experiment& experiment) {
    Result result{Subject{experiment, experiment.features.model, experiment.features.layers}};
    result.experiment.name = "Model";
    result.run = "job";
    result.classes = {"jazz", "rock"};
    result.track["sum"] = Scores::of({{2, {{{0, 0}, 1}, {{1, 1}, 1}}}}, result.classes);
    result.folds.emplace_back();
    return result;
  }

  Scratch scratch;
  const Setting& setting = setting_named(GetParam());
  Experiment before;
  Experiment after;
  Json value;
};

TEST_P(EverySetting, IsAFlagThatChangesItAlone) {
  EXPECT_EQ(key_of(setting.bind(after).name), setting.key);
  EXPECT_EQ(setting.get(after), value);
  EXPECT_EQ(varying_among({&before, &after}), std::vector{&setting});
}

TEST_P(EverySetting, IsAKeyOfAConfig) {
  const Json config = config_of(after);
  EXPECT_EQ(config.at(setting.key), value);
  EXPECT_EQ(config_of(experiment_from(config, "the config")), config);
}

TEST_P(EverySetting, IsAListOfASweep) {
  Grid grid;
  grid.lists["model"] = {before.reads_audio() ? before.features.model : table_model};
  const bool is_list = setting.commas == Setting::Commas::list;
  Json& values = grid.lists[setting.key].value = Json::array();
  for (const Json& one : {setting.get(before), value})
    values.push_back(is_list ? Json::array({one}) : one);
  const std::vector<Experiment> experiments = grid.expand();
  ASSERT_EQ(experiments.size(), 2);
  EXPECT_EQ(setting.get(experiments[0]), setting.get(before));
  EXPECT_EQ(setting.get(experiments[1]), value);
}

TEST_P(EverySetting, ChangesTheCacheKeyOfItsOwnStageAlone) {
  for (const Stage stage : {Stage::data, Stage::features, Stage::head, Stage::degradations})
    EXPECT_EQ(cache_key(before, stage) != cache_key(after, stage), stage == setting.stage);
}

TEST_P(EverySetting, AppearsInResultsAndReports) {
  Results written{.config = Json::object(), .is_sweep = true};
  written.results = {result_of(before), result_of(after)};
  static_cast<void>(scratch.write("results.json", to_text(written)));
  const Report report(read_results(scratch.path()), scratch.path());
  EXPECT_EQ(setting.get(report.results().results.at(1).experiment), value);
  const ReportRow& row = report.rows().back();
  if (setting.key == "seed") {
    EXPECT_THAT(report.caption(), testing::HasSubstr("averaged over 2 seeds"));
  } else if (setting.key == "layers") {
    EXPECT_EQ(report.title_of(row), "Model, layer 2");
  } else {
    EXPECT_EQ(row.label, fmt::format("Model ({} {})", setting.key, plain_text(value)));
  }
}

std::vector<std::string> all_keys() {
  std::vector<std::string> keys;
  for (const Setting& setting : all_settings()) keys.push_back(setting.key);
  return keys;
}

INSTANTIATE_TEST_SUITE_P(Table, EverySetting, testing::ValuesIn(all_keys()),
                         [](const auto& test) { return test.param; });

TEST(CacheKey, IsTheSameForADefaultThatIsSpeltOut) {
  const auto key = [](const Experiment& experiment) {
    return cache_key(resolve(experiment), Stage::features) +
           cache_key(resolve(experiment), Stage::head);
  };
  EXPECT_EQ(key({.features = {"wavlm-large"}}),
            key({.features = {.model = "microsoft/wavlm-large", .resampler = "libsamplerate"},
                 .head = {.patience = 10}}));
  // An SVM has no epochs.
  EXPECT_EQ(key({.head = {"svm"}}), key({.head = {.name = "svm", .epochs = 5}}));
}

TEST(CacheKey, ChangesWithADefaultOfTheHead) {
  const Experiment experiment = resolve({.head = {"logreg"}});
  Json options = find_head(experiment.head).options;
  EXPECT_EQ(cache_key(experiment, Stage::head), cache_key(experiment, Stage::head, options));
  options["c"] = 2;
  EXPECT_NE(cache_key(experiment, Stage::head), cache_key(experiment, Stage::head, options));
}

TEST(Grid, AFlagWinsOverAModelsOwnSettingAndThatOverTheConfig) {
  Grid grid;
  grid.lists["model"] = {Json::array({{{"model", "logmel"}, {"seed", 7}, {"head", "svm"}}})};
  grid.lists["head"] = {"knn"};
  grid.lists["seed"] = {"1, 2", "--seed", true};
  std::vector<std::pair<std::string, uint64_t>> found;
  for (const Experiment& one : grid.expand()) found.emplace_back(one.head.name, one.protocol.seed);
  EXPECT_THAT(found, testing::ElementsAre(std::pair{"svm", 1}, std::pair{"svm", 2}));
}

}  // namespace
}  // namespace mgc
