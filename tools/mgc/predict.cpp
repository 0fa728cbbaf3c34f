
#include "mgc/audio/pipe.h"
#include "mgc/core/log.h"
#include "mgc/core/text.h"
#include "mgc/prediction/input_files.h"
#include "mgc/report/decisions.h"
#include "mgc/report/outputs.h"
#include "model_options.h"

namespace mgc::cli {
namespace {

void print_now(const std::string& text) {
  fmt::print("{}", text);
  if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to standard output");
}

class PredictCommand : public Command {
 public:
  PredictCommand() {
    name = "predict";
    summary = "Classify audio files, folders or a stream with a finished run or an exported model";
    example =
        "mgc predict runs/base song.mp3 music/\n  ffmpeg -v error -i song.mp3 -f wav - | mgc "
        "predict runs/base -";
    model_.add_to(options);
    options.insert(
        options.end(),
        {{"audio", &inputs_, "Files and folders, or - for a stream", true},
         {.name = "--format",
          .value = &format_.kind,
          .help = "text, csv or json, which is JSON Lines",
          .choices = {"text", "csv", "json"}},
         {"--top", &format_.top, "How many genres the text shows", false, {{1, 1000}}},
         {"--timeline", &timeline_, "Give the genre over time, and draw it"},
         {"--plots", &plots_, "With --timeline: the folder for the plots"},
         {"--context",
          &listening_.context,
          "For a stream or a timeline: seconds to encode at a time; 0 is 3, or a network's clip",
          false,
          {{0, 600}}},
         {"--half-life",
          &listening_.half_life,
          "For a stream: seconds after which a vote counts half; 0 forgets nothing",
          false,
          {{0, 1e6}}},
         {"--rate",
          &raw_.rate,
          "For a stream of raw PCM: its rate in Hz; 0 is a WAV stream",
          false,
          {{0, 768'000}}},
         {"--channels", &raw_.channels, "For raw PCM", false, {{1, 256}}},
         {.name = "--encoding",
          .value = &raw_.encoding,
          .help = "For raw PCM: s16, s24, s32 or f32, little-endian",
          .choices = {"s16", "s24", "s32", "f32"}}});
    device_.add_to(options);
    output_.add_to(options);
  }

  void run(const Json& /*config*/) override {
    const bool is_stream = std::ranges::count(inputs_, "-") > 0;
    if (is_stream && (inputs_.size() > 1 || timeline_))
      throw InputError("a stream goes with neither other inputs nor --timeline.");
    if (!is_stream && (raw_.rate > 0 || listening_.half_life > 0))
      throw InputError("--rate and --half-life are for a stream, which is given as -.");
    const Predictor predictor(open_saved_model(model_.path, model_.choice), device_.start(),
                              model_.encoders);
    if ((is_stream || timeline_) && predictor.input() != Predictor::Input::audio)
      throw InputError(
          "a stream or a timeline needs a model that was trained on audio, and {} was not.",
          model_.path);
    if (output_.json) format_.kind = "json";
    format_.classes = predictor.classes();
    is_stream ? follow(predictor) : classify(predictor);
  }

 private:
  void follow(const Predictor& predictor) {
    const std::unique_ptr<AudioStream> stream = open_standard_input(raw_);
    format_.leading = {"seconds"};
    print_now(format_.header());
    follow_stream(predictor, *stream, listening_, [&](double seconds, const Decision& decision) {
      Json record = decision;
      record.update({{"file", "-"}, {"seconds", seconds}});
      print_now(format_.lines(record));
    });
  }

  void classify(const Predictor& predictor) {
    const InputFiles batch(predictor, inputs_);
    format_.leading = timeline_ ? Row{"file", "start", "end"} : Row{"file"};
    for (const fs::path& file : batch.files())
      format_.file_width = std::max(format_.file_width, file.native().size());
    if (timeline_) prepare_output_folder(plots_);
    std::string header = format_.header();
    UniqueNames plots;
    const size_t failures =
        batch.run(timeline_ ? std::optional(listening_) : std::nullopt, [&](const Json& record) {
          print_now(std::exchange(header, "") + format_.lines(record));
          if (!timeline_) return;
          const fs::path plot =
              fs::path(plots_) /
              (plots.take("timeline " + fs::path(plain_text(record.at("file"))).stem().string()) +
               ".svg");
          require_replaceable_plot(plot);
          write_file(plot, draw_timeline(record));
          log_info("drew {}", plot.string());
        });
    if (failures > 0)
      throw InputError("{} of {} could not be classified.", failures,
                       count_of(batch.files().size(), "input"));
  }

  ModelOptions model_;
  std::vector<std::string> inputs_;
  DecisionFormat format_;
  Listening listening_;
  RawFormat raw_;
  DeviceOptions device_;
  OutputOption output_;
  bool timeline_ = false;
  std::string plots_ = "timelines";
};

}  // namespace

std::unique_ptr<Command> make_predict_command() {
  return std::make_unique<PredictCommand>();
}

}  // namespace mgc::cli
