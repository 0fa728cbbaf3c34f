#include "mgc/core/text.h"
#include "mgc/prediction/refit.h"
#include "model_options.h"
#include "overwriting.h"

namespace mgc::cli {
namespace {

// The options as the run had them.
template <typename Group>
Group recorded(const Json& config) {
  Group group;
  Options options;
  group.add_to(options);
  for (const Option& option : options) {
    if (const Json value = config.value(key_of(option.name), Json()); !value.is_null())
      assign(option, plain_text(value), option.name);
  }
  return group;
}

Dataset reopen_audio(const Json& config) {
  return recorded<DataOptions>(config).load(config.value("multi_label", false));
}

FeatureSource reopen_features(const Json& config) {
  return recorded<TableOptions>(config).open(
      config.at("features"), "all", config.value("labels", ""), config.value("multi_label", false));
}

class ExportCommand : public Command {
 public:
  ExportCommand() {
    name = "export";
    summary = "Write a run's model as one portable file for `predict`";
    example = "mgc export runs/base --refit --out genres.mgc";
    model_.add_to(options);
    options.push_back({"--out", &out_, "The model's file", true});
    options.push_back({"--refit", &refit_, "Train one head anew, on all the run's tracks"});
    device_.add_to(options);
    output_.add_to(options);
  }

  void run(const Json& /*config*/) override {
    require_no_input(out_, {model_.path});
    require_replaceable_model(out_);
    if (!is_stream(out_)) prepare_output_folder(fs::absolute(out_).parent_path());
    const RunInputs inputs{reopen_audio, reopen_features};
    const SavedModel model =
        refit_ ? refit_model(model_.path, model_.choice, inputs, model_.encoders, device_.start())
               : open_saved_model(model_.path, model_.choice);
    model.write(out_);
    if (is_stream(out_)) return;  // which may be standard output
    Json facts = model.description;
    facts.update({{"out", out_}, {"heads", model.heads.size()}});
    output_.print(facts,
                  fmt::format("{}: {} for {}, {}\n", out_, count_of(model.heads.size(), "head"),
                              count_of(facts.at("classes").size(), "genre"),
                              format_bytes(fs::file_size(out_))));
  }

 private:
  ModelOptions model_;
  DeviceOptions device_;
  OutputOption output_;
  std::string out_;
  bool refit_ = false;
};

}  // namespace

std::unique_ptr<Command> make_export_command() {
  return std::make_unique<ExportCommand>();
}

}  // namespace mgc::cli
