#include "common_options.h"
#include "mgc/core/text.h"
#include "mgc/features/extraction.h"
#include "overwriting.h"

namespace mgc::cli {
namespace {

class ExtractCommand : public Command {
 public:
  ExtractCommand() {
    name = "extract";
    summary =
        "Store an encoder's layers, handcrafted features or a network's input for every track";
    example =
        "mgc extract gtzan/genres --model wavlm-large --layers 5,10,final --out features/wavlm";
    data_.add_to(options);
    add_extractor_options(options, settings_, layers_);
    options.push_back({"--out", &out_, "The feature store", true});
    options.push_back({"--csv", &csv_, "For handcrafted: also write the features to this table"});
    add_augment_option(options, augment_);
    add_robustness_options(options, robustness_);
    compute_.add_to(options);
    output_.add_to(options);
  }

  void run(const Json& /*config*/) override {
    const nn::Device device = compute_.start();
    check_csv();
    const Robustness robustness(robustness_);
    const std::vector<dsp::Degradation> degradations = robustness.all(augment_);
    Dataset dataset = data_.load();
    const std::unique_ptr<Extractor> extractor = make_extractor(settings_, device);
    const FeatureStore store(out_);
    const ExtractorFacts& facts = extractor->facts();
    const std::vector<Layer> wanted = select_layers(layers_, facts.layers, facts.model);
    screen_for_extraction(dataset, *extractor, wanted, store, data_.skip_bad);
    robustness.require_possible(augment_, dataset, facts);
    const ExtractionSummary done = extract_features(dataset, *extractor, store, {wanted});
    Json degraded = Json::array();
    std::string lines;
    for (const dsp::Degradation& degradation : degradations) {
      const fs::path folder =
          extract_degraded(dataset, *extractor, store, {wanted}, degradation).folder();
      degraded.push_back({{"name", degradation.name()}, {"out", folder.string()}});
      lines += fmt::format("{}: the same under {}\n", folder.string(), degradation.name());
    }
    if (!csv_.empty()) export_table(open_stored_features(store, done.manifest, wanted), csv_);
    const std::vector<std::string> layers = layer_names(done.manifest.layers);
    output_.print({{"out", out_},
                   {"model", done.manifest.model},
                   {"revision", done.manifest.revision},
                   {"layers", layers},
                   {"computed", done.computed},
                   {"reused", done.reused},
                   {"skipped", dataset.skipped.size()},
                   {"degraded", degraded},
                   {"seconds", done.seconds}},
                  fmt::format("{}: {} computed and {} reused in {}; stored layers: {}\n", out_,
                              count_of(done.computed, "track"), done.reused,
                              format_duration(done.seconds), list_some(layers, layers.size())) +
                      lines);
  }

 private:
  void check_csv() const {
    if (settings_.is_handcrafted() && extension_of(out_) == ".csv")
      throw InputError("--out is a folder. For a table, give --out FOLDER --csv {}.", out_);
    if (csv_.empty()) return;
    if (!settings_.is_handcrafted())
      throw InputError("--csv is for --model handcrafted, whose columns have names.");
    require_no_input(csv_, data_.files());
    require_replaceable_table(csv_);
  }

  DataOptions data_;
  ExtractorSettings settings_;
  RobustnessSettings robustness_;
  ComputeOptions compute_;
  OutputOption output_;
  std::string layers_ = "final";
  std::string augment_ = "none";
  std::string out_;
  std::string csv_;
};

}  // namespace

std::unique_ptr<Command> make_extract_command() {
  return std::make_unique<ExtractCommand>();
}

}  // namespace mgc::cli
