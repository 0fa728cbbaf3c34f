#include "common_options.h"

namespace mgc::cli {
namespace {

class TrainCommand : public Command {
 public:
  TrainCommand() {
    name = "train";
    summary = "Cross-validate a head on stored features, or on embeddings made elsewhere";
    example = "mgc train features/wavlm --layers 10 --split paper --out runs/wavlm";
    options = {
        {"features", &features_, "A feature store, or a folder of .npy or safetensors files", true},
        {"--out", &out_, "The run's folder", true},
        {"--layers", &layers_, "Which of the store's layers"},
        {"--labels", &labels_, "For other embeddings, a CSV of track,label [FEATURES/labels.csv]"}};
    add_training_options(options, settings_);
    compute_.add_to(options);
    output_.add_to(options);
  }

  void run(const Json& config) override {
    const nn::Device device = compute_.start();
    refuse_sweep_folder(out_);
    make_classifier(settings_.head, device);
    const FeatureSource source = open_features(features_, layers_, labels_);
    const Split split = make_split(source.dataset, settings_.split, settings_.seed);
    const Results results = cross_validate(source, split, settings_, device, config, out_);
    results.write(out_);
    output_.print(results);
  }

 private:
  TrainingSettings settings_;
  ComputeOptions compute_;
  OutputOption output_;
  std::string features_;
  std::string out_;
  std::string layers_ = "all";
  std::string labels_;
};

}  // namespace

std::unique_ptr<Command> make_train_command() {
  return std::make_unique<TrainCommand>();
}

}  // namespace mgc::cli
