#include "mgc/io/outputs.h"
#include "shared_options.h"

namespace mgc::cli {

void export_command(Command& command) {
  std::string path;
  ModelChoice choice;
  std::string encoders;
  std::string out;
  bool refit = false;
  command.add(model_options(path, choice, encoders));
  command.add({{"--out", &out, "The model's file", true},
               {"--refit", &refit, "Train one head anew, on all the run's tracks"}});
  if (!command.parse("Write a run's model as one portable file for `predict`",
                     "mgc export runs/base --refit --out genres.mgc", Compute::device))
    return;
  require_no_input(out, {path});
  require_replaceable_model(out);
  if (!is_stream(out)) prepare_output_folder(fs::absolute(out).parent_path());
  const SavedModel model = refit
                               ? refit_model(path, choice, encoders, Command::start(command.device))
                               : open_saved_model(path, choice);
  model.write(out);
  if (is_stream(out)) return;  // which may be standard output
  Json facts = model.description();
  facts["out"] = out;
  command.print(facts, fmt::format("{}: {} for {}, {}\n", out, count_of(model.heads.size(), "head"),
                                   count_of(model.classes.size(), "genre"),
                                   format_bytes(fs::file_size(out))));
}

}  // namespace mgc::cli
