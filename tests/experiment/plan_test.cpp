#include "mgc/data/synthetic.h"
#include "mgc/experiment/run.h"
#include "mgc/experiment/sweep.h"
#include "support.h"

namespace mgc {
namespace {

class Planning : public testing::Test {
 protected:
  Planning() { write_synthetic_corpus(audio.data.path, 6, 0.5, 0); }

  Job check(const Experiment& experiment) {
    Job job{resolve(experiment)};
    if (!corpus) corpus.emplace(job.experiment);
    plan.emplace(*corpus, job.experiment, device, scratch.path() / "features").check(job);
    return job;
  }

  Scratch scratch;
  nn::Device device = nn::select_device("cpu");
  Experiment audio{.data = {scratch.path() / "data"}, .features = {"handcrafted"}, .head = {"svm"}};
  std::optional<Corpus> corpus;
  std::optional<Plan> plan;
};

TEST_F(Planning, CountsTheRowsAndWritesNothing) {
  audio.features.clip = 0.25;
  const Job job = check(audio);
  EXPECT_EQ(plan->rows(Layer::final()), 24 * 2);
  EXPECT_EQ(job.split->size(), 3);
  EXPECT_EQ(job.layers, std::vector{Layer::final()});
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.path()), {}), 1);
}

TEST_F(Planning, DrawsASplitOnceAndTellsJobsApartByTheirFolds) {
  const Job svm = check(audio);
  audio.head.name = "knn";
  EXPECT_EQ(check(audio).split, svm.split);
  audio.protocol.seed = 1;
  EXPECT_NE(check(audio).inputs, svm.inputs);
}

TEST_F(Planning, RefusesBeforeAnyWork) {
  const auto with = [&](const std::string& key, const Json& value) {
    return [this, key, value] {
      Experiment changed = audio;
      setting_named(key).set(changed, value, key);
      check(changed);
    };
  };
  EXPECT_THAT(with("layers", 3), refuses_with("layer"));
  EXPECT_THAT(with("taxonomy", 5), refuses_with("only 4 genres"));
  EXPECT_THAT(with("head", "layer-sum"), refuses_with("combines features"));
  EXPECT_THAT(with("head", "dieleman-cnn"), refuses_with("--model waveform"));
  EXPECT_THAT(with("conditions", "time-mask:0.1"), refuses_with("spectrogram"));
  EXPECT_THAT(with("drop", "tempo"), refuses_with("for a table"));
}

TEST_F(Planning, ARunAndASweepOfOneExperimentAgree) {
  const Results run = run_experiment(audio, {scratch.path() / "run", device});
  const Sweep sweep{{audio}, scratch.path() / "sweep"};
  EXPECT_EQ(preview_sweep(sweep).jobs.at(0).state, "to run");
  const Result job = run_sweep(sweep, {device}).results.results.at(0);
  EXPECT_EQ(preview_sweep(sweep).jobs.at(0).state, "finished");
  EXPECT_EQ(read_file(sweep.out / job.run / "predictions.csv", 10'000),
            read_file(scratch.path() / "run/predictions.csv", 10'000));
  EXPECT_EQ(config_of(job.experiment), config_of(run.results.at(0).experiment));
  EXPECT_EQ(Json(read_results(scratch.path() / "run")), Json(run));
}

}  // namespace
}  // namespace mgc
