#include "mgc/experiment/keys.h"

#include "mgc/classifiers/classifier.h"
#include "mgc/core/hash.h"
#include "mgc/data/split.h"
#include "mgc/features/degraded.h"

namespace mgc {
namespace {

void require_suitable_data(const Experiment& experiment) {
  const bool is_table = !experiment.reads_audio() && fs::is_regular_file(experiment.data.path);
  for (Experiment own = experiment; const Setting& setting : all_settings()) {
    const bool for_table = setting.input == Setting::Input::table;
    const Json value = value_of(setting.bind(own));
    if (setting.stage == Stage::data && value.is_string() && !plain_text(value).empty() &&
        (for_table ? !is_table : !setting.applies_to(experiment)))
      throw InputError("{} is for {}, which {} is not.", flag_of(setting.key),
                       for_table ? "a table of features" : "audio", own.data.path);
  }
}

}  // namespace

Experiment resolve(Experiment experiment) {
  HeadSettings& head = experiment.head;
  FeatureSettings& features = experiment.features;
  head.set(find_head(head).adam);
  head.augment = augment_name(head.augment);
  if (experiment.reads_audio()) features.resampler = resolve_resampler(features);
  if (features.layers.empty())
    features.layers =
        fs::is_directory(experiment.data.path) && !experiment.reads_audio() ? "all" : "final";
  require_layer_list(features.layers);
  require_split_name(experiment.protocol.split);
  require_suitable_data(experiment);
  if (head.pieces > 1 && head.pool == "none")
    throw InputError(
        "--pieces says into how many --pool cuts a track. Give --pool mean or --pool meanstd too.");
  if (head.taxonomy == 1) throw InputError("--taxonomy must leave at least 2 classes, or be 0.");
  if (experiment.data.task() == Task::tagging && head.double_softmax.value_or(false))
    throw InputError("--double-softmax cannot go with --multi-label, which has no softmax.");
  return experiment;
}

std::string draw_of(const Experiment& experiment) {
  return Json{experiment.protocol.split, experiment.protocol.train_size,
              cache_key(experiment, Stage::data)}
      .dump();
}

std::string cache_key(const Experiment& experiment, Stage stage, const Json& head_options) {
  Json values =
      values_of(experiment, [&](const Setting& setting) { return setting.stage == stage; });
  if (values.contains("model")) values["model"] = canonical_model_name(experiment.features.model);
  if (stage == Stage::head) {
    values["split"] = fs::path(experiment.protocol.split).lexically_normal();
    values["head_options"] =
        head_options.is_null() ? find_head(experiment.head).options : head_options;
  }
  return hash_text(to_text(values, -1)).substr(0, 12);
}

}  // namespace mgc
