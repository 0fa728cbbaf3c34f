#include "overwriting.h"

#include "mgc/experiment/sweep.h"

namespace mgc::cli {

void require_free_for_results(const fs::path& out) {
  if (is_sweep_folder(out))
    throw InputError("{} holds a sweep, whose results would be overwritten. Choose another --out.",
                     out.string());
  Results::require_replaceable(out);
}

}  // namespace mgc::cli
