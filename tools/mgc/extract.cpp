#include "command.h"
#include "mgc/data/annotations.h"
#include "mgc/features/degraded.h"
#include "mgc/io/outputs.h"

namespace mgc::cli {

void extract_command(Command& command) {
  Experiment experiment{.features = {.layers = "final"}};
  std::string out;
  std::string csv;
  command.add(experiment, [](const Setting& setting) {
    return setting.input != Setting::Input::table &&
           (setting.stage != Stage::head || setting.key == "layers" || setting.key == "augment");
  });
  command.add({{"--out", &out, "The feature store", true},
               {"--csv", &csv, "For handcrafted: also write the features to this table"}});
  if (!command.parse(
          "Store an encoder's layers, handcrafted features or a network's input for every track",
          "mgc extract gtzan/genres --model wavlm-large --layers 5,10,final --out features/wavlm",
          Compute::device))
    return;
  const auto& [data, settings, head, protocol, name] = experiment;
  const nn::Device device = Command::start(command.device, settings.precision);
  if (is_handcrafted(settings) && extension_of(out) == ".csv")
    throw InputError("--out is a folder. For a table, give --out FOLDER --csv {}.", out);
  if (!csv.empty()) {
    if (!is_handcrafted(settings))
      throw InputError("--csv is for --model handcrafted, whose columns have names.");
    require_no_input(csv, files_of(data));
    require_replaceable_table(csv);
  }
  const Robustness robustness(protocol);
  const std::vector<dsp::Degradation> degradations = robustness.all(head.augment);
  Dataset dataset = load_audio(data);
  const std::unique_ptr<Extractor> extractor = make_extractor(settings, device);
  const FeatureStore store(out);
  const ExtractorFacts& facts = extractor->facts();
  const std::vector<Layer> wanted = select_layers(settings.layers, facts.layers, facts.model);
  screen_for_extraction(dataset, *extractor, wanted, store, data.skip_bad);
  extractor->match(dataset);
  robustness.require_possible(head.augment, dataset, facts);
  const ExtractionSummary done = extract_features(dataset, *extractor, store, {wanted});
  Json degraded = Json::array();
  std::string lines;
  for (const dsp::Degradation& degradation : degradations) {
    const fs::path folder =
        extract_degraded(dataset, *extractor, store, {wanted}, degradation).folder();
    degraded.push_back({{"name", degradation.name()}, {"out", folder.string()}});
    lines += fmt::format("{}: the same under {}\n", folder.string(), degradation.name());
  }
  if (!csv.empty()) export_table(open_stored_features(done.store, done.manifest), csv);
  out = done.store.folder();
  const std::vector<std::string> layers = layer_names(done.manifest.layers);
  command.print({{"out", out},
                 {"model", done.manifest.model},
                 {"revision", done.manifest.revision},
                 {"layers", layers},
                 {"computed", done.computed},
                 {"reused", done.reused},
                 {"skipped", dataset.skipped.size()},
                 {"degraded", degraded},
                 {"seconds", done.seconds}},
                fmt::format("{}: {} computed and {} reused in {}; stored layers: {}\n", out,
                            count_of(done.computed, "track"), done.reused,
                            format_duration(done.seconds), list_some(layers, layers.size())) +
                    lines);
}

}  // namespace mgc::cli
