#include "command.h"
#include "mgc/core/log.h"
#include "mgc/data/gtzan.h"
#include "mgc/encoders/model_files.h"

namespace mgc::cli {

void fetch_command(Command& command) {
  std::string what;
  std::string out;
  command.add(
      {{"name", &what, "A short name or a hub id, with an optional @revision; or gtzan", true},
       {"--out", &out, "Where to unpack GTZAN [gtzan]"}});
  if (!command.parse(
          "Download or update a model ahead of time, or download GTZAN; prints the folder",
          "mgc fetch wavlm-large"))
    return;
  if (lower(what) == "gtzan") {
    const std::string genres = fetch_gtzan(out.empty() ? "gtzan" : out);
    log_info("in this copy of GTZAN jazz.00054.wav is not audio, so pass --skip-bad");
    command.print({{"name", "gtzan"}, {"path", genres}}, genres + "\n");
    return;
  }
  if (!out.empty())
    throw InputError("--out is for gtzan. Models go to the cache, which HF_HOME moves.");
  const ModelFiles files = locate_model(what, Download::always);
  if (files.revision.empty())
    throw InputError("{} is a local path, so there is nothing to fetch.", what);
  const std::string folder = files.config.parent_path();
  command.print({{"name", files.name}, {"revision", files.revision}, {"path", folder}},
                folder + "\n");
}

}  // namespace mgc::cli
