#include "mgc/data/audit.h"
#include "mgc/core/log.h"
#include "mgc/data/annotations.h"
#include "mgc/report/summary.h"
#include "shared_options.h"

namespace mgc::cli {

void audit_command(Command& command) {
  Experiment experiment;
  std::string out;
  command.add(experiment, describes_audio);
  command.add({{"--out", &out, "A folder for duplicates.csv, and manifest.csv with groups"}});
  if (!command.parse("Find unreadable, silent and clipped files, and recordings that stand twice",
                     "mgc audit gtzan/genres --out audit", Compute::threads))
    return;
  nn::select_device("cpu");
  Dataset dataset = load_audio(experiment.data);
  if (!out.empty()) {
    Audit::require_replaceable(out, files_of(experiment.data));
    prepare_output_folder(out);
  }
  const Audit audit(std::move(dataset));
  if (!out.empty()) {
    audit.write(out);
    log_info("wrote duplicates.csv and manifest.csv in {}", out);
  }
  command.print(audit.findings(), format_audit(audit.findings()));
}

}  // namespace mgc::cli
