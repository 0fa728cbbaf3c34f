#include "mgc/data/gtzan.h"

#include "mgc/core/error.h"
#include "mgc/io/archive.h"
#include "mgc/io/hub.h"

namespace mgc {

fs::path fetch_gtzan(const fs::path& out) {
  const std::string name = "data/genres.tar.gz";
  prepare_output_folder(out);
  HubRepository repository(HubRepository::Kind::dataset, "marsyas/gtzan");
  std::optional<fs::path> archive = repository.cached(name);
  if (!archive) archive = repository.download(name);
  if (!archive) throw InputError("the hub has no {} in the dataset marsyas/gtzan.", name);
  repository.record_revision();
  unpack_archive(*archive, out);
  return out / "genres";
}

}  // namespace mgc
