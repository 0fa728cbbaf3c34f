#include "common_options.h"
#include "mgc/core/log.h"
#include "mgc/core/progress.h"
#include "mgc/experiment/sweep.h"
#include "mgc/features/fusion.h"
#include "overwriting.h"

namespace mgc::cli {
namespace {

class RunCommand : public Command {
 public:
  RunCommand() {
    name = "run";
    summary = "Extract, train and vote in one go";
    example =
        "mgc run gtzan/genres --model wav2vec2-base-960h --layers 2 --split paper --out runs/base";
    data_.add_to(options);
    add_extractor_options(options, extraction_, layers_);
    options.push_back({"--out", &out_, "The run's folder", true});
    options.push_back(
        {"--features", &features_, "The feature store, which runs can share [OUT/features]"});
    add_training_options(options, training_);
    add_robustness_options(options, robustness_);
    add_multi_label_option(options, multi_label_);
    compute_.add_to(options);
    output_.add_to(options);
  }

  void run(const Json& given) override {
    Json config = given;
    const bool takes_last_layer = layers_.empty();
    if (takes_last_layer) config["layers"] = layers_ = "final";
    const Stopwatch watch;
    const nn::Device device = compute_.start();
    // All that can be refused is tried before the long work.
    if (extraction_.model == table_model)
      throw InputError("a table has nothing to extract. Use `mgc train {}`.", data_.path);
    require_free_for_results(out_);
    require_no_input(fs::path(out_) / "predictions.csv",
                     {data_.path, data_.groups, training_.split});
    require_valid(training_);
    const Robustness robustness(robustness_);
    Dataset dataset = data_.load(multi_label_);
    const std::shared_ptr<Extractor> extractor = make_extractor(extraction_, device);
    const FeatureStore store(features_.empty() ? fs::path(out_) / "features" : fs::path(features_));
    const ExtractorFacts& facts = extractor->facts();
    const std::vector<Layer> layers = select_layers(layers_, facts.layers, facts.model);
    if (takes_last_layer && facts.layers.size() > 1)
      log_info("taking the last layer, final; --layers chooses others");
    const std::vector<std::vector<Layer>> sets =
        select_layer_sets(layers_, facts.layers, facts.model);
    const Fusion fusion(training_.fuse, device);
    screen_for_extraction(dataset, *extractor, layers, store, data_.skip_bad);
    suit_split_to(dataset, training_);
    const Split split = draw_split(dataset, training_);
    robustness.require_possible(training_.augment, dataset, facts);
    for (const std::vector<Layer>& set : sets) {
      const TrainingPlan plan(training_, fusion.form_with(manifest_of(facts, set)), dataset, split);
      const MatrixSize size = plan.loaded(count_segments(dataset, *extractor));
      plan.require_manageable(size);
      plan.require_memory(size);
    }
    prepare_output_folder(out_);

    const Stopwatch extracting;
    FeatureSource source = extract_source(dataset, extractor, store, layers);
    fusion.join(source, sets, store.folder());
    const double extract_seconds = extracting.seconds();
    Results results = cross_validate(source, split, training_, robustness, device, config, out_);
    results.set_timing("extract_seconds", extract_seconds);
    results.set_timing("total_seconds", watch.seconds());
    results.write(out_);
    output_.print(results);
    if (!takes_last_layer || facts.layers.size() == 1) return;
    const std::string advice =
        "No --layers was given, so this is the last layer, which is often the worst for music. Try "
        "others with --layers 2,5,final, or all of them with --layers all.";
    output_.output.json ? log_info("{}", advice) : fmt::print("{}\n", advice);
  }

 private:
  DataOptions data_;
  ExtractorSettings extraction_;
  TrainingSettings training_;
  RobustnessSettings robustness_;
  ComputeOptions compute_;
  SummaryOptions output_;
  bool multi_label_ = false;
  std::string layers_;
  std::string out_;
  std::string features_;
};

}  // namespace

std::unique_ptr<Command> make_run_command() {
  return std::make_unique<RunCommand>();
}

}  // namespace mgc::cli
