#include "common_options.h"
#include "mgc/features/fusion.h"
#include "overwriting.h"

namespace mgc::cli {
namespace {

class TrainCommand : public Command {
 public:
  TrainCommand() {
    name = "train";
    summary = "Cross-validate a head on stored features, embeddings made elsewhere or a table";
    example = "mgc train features/wavlm --layers 10 --split paper --out runs/wavlm";
    options = {
        {"features", &features_,
         "A feature store, a folder of .npy or safetensors files, or a CSV table", true},
        {"--out", &out_, "The run's folder", true},
        {"--layers", &layers_, "Which of the store's layers; 2+5 or all+ are read side by side"},
        {"--labels", &labels_, "For other embeddings, a CSV of track,label [FEATURES/labels.csv]"}};
    add_groups_option(options, groups_);
    add_min_tracks_option(options, min_tracks_);
    add_training_options(options, settings_);
    add_robustness_options(options, robustness_);
    add_multi_label_option(options, multi_label_);
    table_.add_to(options);
    compute_.add_to(options);
    output_.add_to(options);
  }

  void run(const Json& config) override {
    const nn::Device device = compute_.start();
    require_free_for_results(out_);
    require_valid(settings_);
    const Robustness robustness(robustness_);
    const Fusion fusion(settings_.fuse, device);
    require_no_input(fs::path(out_) / "predictions.csv",
                     {features_, labels_, groups_, settings_.split});
    FeatureSource source = table_.open(features_, layers_, labels_, multi_label_);
    table_.select(source, min_tracks_, groups_);
    suit_split_to(source.dataset, settings_);
    const Split split = draw_split(source.dataset, settings_);
    fusion.join(source, layer_sets(source), fs::path(out_) / "features");
    const Results results =
        cross_validate(source, split, settings_, robustness, device, config, out_);
    results.write(out_);
    output_.print(results);
  }

 private:
  // Only a store's layers can be joined.
  [[nodiscard]] std::vector<std::vector<Layer>> layer_sets(const FeatureSource& source) const {
    if (!source.degraded) return {};
    std::vector<Layer> layers;
    layers.reserve(source.layers.size());
    for (const FeatureSet& features : source.layers) layers.push_back(Layer::parse(features.layer));
    return select_layer_sets(layers_, layers, features_);
  }

  TableOptions table_;
  bool multi_label_ = false;
  TrainingSettings settings_;
  RobustnessSettings robustness_;
  ComputeOptions compute_;
  SummaryOptions output_;
  std::string features_;
  std::string out_;
  std::string layers_ = "all";
  std::string labels_;
  std::string groups_ = "auto";
  int min_tracks_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_train_command() {
  return std::make_unique<TrainCommand>();
}

}  // namespace mgc::cli
