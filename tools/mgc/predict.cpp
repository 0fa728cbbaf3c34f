#include <cstdio>
#include "mgc/audio/pipe.h"
#include "mgc/core/log.h"
#include "mgc/prediction/input_files.h"
#include "mgc/report/decisions.h"
#include "mgc/report/outputs.h"
#include "shared_options.h"

namespace mgc::cli {
namespace {

void print_now(const std::string& text) {
  fmt::print("{}", text);
  if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to standard output");
}

void follow(const Predictor& predictor, const RawFormat& raw, const Listening& listening,
            DecisionFormat format) {
  const std::unique_ptr<AudioStream> stream = open_standard_input(raw);
  format.leading = {"seconds"};
  print_now(format.header());
  follow_stream(predictor, *stream, listening, [&](double seconds, const Decision& decision) {
    Json record = decision;
    record.update({{"file", "-"}, {"seconds", seconds}});
    print_now(format.lines(record));
  });
}

void classify(const Predictor& predictor, const Row& inputs,
              const std::optional<Listening>& timeline, const fs::path& plots,
              DecisionFormat format) {
  const std::vector<fs::path> files = find_inputs(predictor, inputs);
  format.leading = timeline ? Row{"file", "start", "end"} : Row{"file"};
  for (const fs::path& file : files)
    format.file_width = std::max(format.file_width, file.native().size());
  if (timeline) prepare_output_folder(plots);
  std::string header = format.header();
  UniqueNames names;
  const size_t failures = classify_files(predictor, files, timeline, [&](const Json& record) {
    print_now(std::exchange(header, "") + format.lines(record));
    if (!timeline) return;
    const fs::path plot =
        plots / (names.take("timeline " + fs::path(plain_text(record.at("file"))).stem().string()) +
                 ".svg");
    require_replaceable_plot(plot);
    write_file(plot, draw_timeline(record));
    log_info("drew {}", plot.string());
  });
  if (failures > 0)
    throw InputError("{} of {} could not be classified.", failures,
                     count_of(files.size(), "input"));
}

}  // namespace

void predict_command(Command& command) {
  std::string path;
  ModelChoice choice;
  std::string encoders;
  Row inputs;
  DecisionFormat format;
  Listening listening;
  RawFormat raw;
  bool timeline = false;
  std::string plots = "timelines";
  command.add(model_options(path, choice, encoders));
  command.add(
      {{"audio", &inputs, "Files and folders, or - for a stream", true},
       {.name = "--format",
        .value = &format.kind,
        .help = "text, csv or json, which is JSON Lines",
        .choices = {"text", "csv", "json"}},
       {"--top", &format.top, "How many genres the text shows", false, {{1, 1000}}},
       {"--timeline", &timeline, "Give the genre over time, and draw it"},
       {"--plots", &plots, "With --timeline: the folder for the plots"},
       {"--context",
        &listening.context,
        "For a stream or a timeline: seconds to encode at a time; 0 is 3, or a network's clip",
        false,
        {{0, 600}}},
       {"--half-life",
        &listening.half_life,
        "For a stream: seconds after which a vote counts half; 0 forgets nothing",
        false,
        {{0, 1e6}}},
       {"--rate",
        &raw.rate,
        "For a stream of raw PCM: its rate in Hz; 0 is a WAV stream",
        false,
        {{0, 768'000}}},
       {"--channels", &raw.channels, "For raw PCM", false, {{1, 256}}},
       {.name = "--encoding",
        .value = &raw.encoding,
        .help = "For raw PCM: s16, s24, s32 or f32, little-endian",
        .choices = {"s16", "s24", "s32", "f32"}}});
  if (!command.parse(
          "Classify audio files, folders or a stream with a finished run or an exported model",
          "mgc predict runs/base song.mp3 music/\n  ffmpeg -v error -i song.mp3 -f wav - | mgc "
          "predict runs/base -",
          Compute::device))
    return;
  const bool is_stream = std::ranges::contains(inputs, "-");
  if (is_stream && (inputs.size() > 1 || timeline))
    throw InputError("a stream goes with neither other inputs nor --timeline.");
  if (!is_stream && (raw.rate > 0 || listening.half_life > 0))
    throw InputError("--rate and --half-life are for a stream, which is given as -.");
  const Predictor predictor(open_saved_model(path, choice), Command::start(command.device),
                            encoders);
  if ((is_stream || timeline) && predictor.input() != Predictor::Input::audio)
    throw InputError(
        "a stream or a timeline needs a model that was trained on audio, and {} was not.", path);
  if (command.json) format.kind = "json";
  format.classes = predictor.classes();
  if (is_stream) return follow(predictor, raw, listening, format);
  classify(predictor, inputs, timeline ? std::optional(listening) : std::nullopt, plots, format);
}

}  // namespace mgc::cli
