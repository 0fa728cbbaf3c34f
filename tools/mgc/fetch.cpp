#include "common_options.h"
#include "mgc/core/log.h"
#include "mgc/core/text.h"
#include "mgc/data/gtzan.h"
#include "mgc/encoders/model_files.h"

namespace mgc::cli {
namespace {

class FetchCommand : public Command {
 public:
  FetchCommand() {
    name = "fetch";
    summary = "Download or update a model ahead of time, or download GTZAN; prints the folder";
    example = "mgc fetch wavlm-large";
    options = {
        {"name", &what_, "A short name or a hub id, with an optional @revision; or gtzan", true},
        {"--out", &out_, "Where to unpack GTZAN [gtzan]"}};
    output_.add_to(options);
  }

  void run(const Json& /*config*/) override {
    if (lower(what_) == "gtzan") {
      const std::string genres = fetch_gtzan(out_.empty() ? "gtzan" : out_);
      log_info("in this copy of GTZAN jazz.00054.wav is not audio, so pass --skip-bad");
      output_.print({{"name", "gtzan"}, {"path", genres}}, genres + "\n");
      return;
    }
    if (!out_.empty())
      throw InputError("--out is for gtzan. Models go to the cache, which HF_HOME moves.");
    const ModelFiles files = locate_model(what_, Download::always);
    if (files.revision.empty())
      throw InputError("{} is a local path, so there is nothing to fetch.", what_);
    const std::string folder = files.config.parent_path();
    output_.print({{"name", files.name}, {"revision", files.revision}, {"path", folder}},
                  folder + "\n");
  }

 private:
  OutputOption output_;
  std::string what_;
  std::string out_;
};

}  // namespace

std::unique_ptr<Command> make_fetch_command() {
  return std::make_unique<FetchCommand>();
}

}  // namespace mgc::cli
