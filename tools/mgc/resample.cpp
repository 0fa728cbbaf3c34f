#include "mgc/data/resample.h"
#include "mgc/data/annotations.h"
#include "mgc/data/screening.h"
#include "mgc/features/extractor.h"
#include "shared_options.h"

namespace mgc::cli {

void resample_command(Command& command) {
  Experiment experiment;
  std::string out;
  int rate = 16'000;
  command.add(experiment, [](const Setting& setting) {
    return describes_audio(setting) || setting.key == "resampler" || setting.key == "precision";
  });
  command.add({{"--out", &out, "The folder for the new files", true},
               {"--rate", &rate, "The sample rate in Hz", false, {{1000, 192'000}}}});
  if (!command.parse(
          "Write a dataset as mono float32 WAV (optional: the other commands do it on the fly)",
          "mgc resample gtzan/genres --out gtzan-16k", Compute::threads))
    return;
  const DataSettings& data = experiment.data;
  Dataset dataset = load_audio(data);
  if (fs::is_directory(data.path) && is_inside(out, data.path)) {
    throw InputError(
        "{} lies inside {}, where the copies would count as more tracks. Choose another --out.",
        out, data.path);
  }
  screen_tracks(dataset, {.rate = rate, .skip_bad = data.skip_bad, .find_repeats = false});
  write_resampled(dataset, {rate, filters_by_name().at(resolve_resampler(experiment.features))},
                  out);
  command.print(
      {{"out", out},
       {"rate", rate},
       {"tracks", dataset.tracks.size()},
       {"skipped", dataset.skipped.size()}},
      fmt::format("{}: {} at {} Hz\n", out, count_of(dataset.tracks.size(), "track"), rate));
}

}  // namespace mgc::cli
