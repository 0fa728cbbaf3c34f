#include "mgc/data/audit.h"

#include "common_options.h"
#include "mgc/core/log.h"
#include "mgc/report/summary.h"

namespace mgc::cli {
namespace {

class AuditCommand : public Command {
 public:
  AuditCommand() {
    name = "audit";
    summary = "Find unreadable, silent and clipped files, and recordings that stand twice";
    example = "mgc audit gtzan/genres --out audit";
    data_.add_to(options);
    options.push_back(
        {"--out", &out_, "A folder for duplicates.csv, and manifest.csv with groups"});
    threads_.add_to(options);
    output_.add_to(options);
  }

  void run(const Json& /*config*/) override {
    threads_.apply();
    nn::select_device("cpu");
    Dataset dataset = data_.load();
    if (!out_.empty()) {
      Audit::require_replaceable(out_, data_.files());
      prepare_output_folder(out_);
    }
    const Audit audit(std::move(dataset));
    if (!out_.empty()) {
      audit.write(out_);
      log_info("wrote duplicates.csv and manifest.csv in {}", out_);
    }
    output_.print(audit.findings(), format_audit(audit.findings()));
  }

 private:
  DataOptions data_;
  ThreadOption threads_;
  OutputOption output_;
  std::string out_;
};

}  // namespace

std::unique_ptr<Command> make_audit_command() {
  return std::make_unique<AuditCommand>();
}

}  // namespace mgc::cli
