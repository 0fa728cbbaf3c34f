#include "mgc/features/embed.h"

#include "mgc/core/text.h"
#include "shared_options.h"

namespace mgc::cli {

void embed_command(Command& command) {
  Experiment experiment{.features = {.layers = "final"}};
  EmbedRequest request;
  std::string pool = "mean";
  std::string out;
  command.add({{"audio", &request.audio, "Audio files, and folders of them", true}});
  command.add(experiment, [](const Setting& setting) {
    return describes_features(setting) || setting.key == "skip_bad";
  });
  command.add({{.name = "--pool",
                .value = &pool,
                .help = "What a file's frames are reduced to: mean or meanstd",
                .choices = {"mean", "meanstd"}},
               {"--out", &out, "A .npy, .safetensors or .csv file", true}});
  if (!command.parse("Write one matrix with a row of embeddings for each file",
                     "mgc embed music/ --model whisper-base --layers 4 --out music.npy",
                     Compute::device))
    return;
  request = {request.audio, experiment.features, pool_named(pool), experiment.data.skip_bad, out};
  const MatrixSize size =
      embed_files(request, Command::start(command.device, request.features.precision));
  const std::string names = extension_of(out) == ".csv" ? out : names_beside(out).string();
  command.print({{"out", out}, {"names", names}, {"rows", size.rows}, {"width", size.width}},
                fmt::format("{}: {} of width {}, named in {}\n", out, count_of(size.rows, "row"),
                            size.width, names));
}

}  // namespace mgc::cli
