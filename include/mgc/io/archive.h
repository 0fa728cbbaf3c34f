#pragma once

#include "mgc/io/file.h"

namespace mgc {

/// Unpacks the regular files of a .tar.gz into `folder`, without macOS's `._*` companions. A file
/// that is already there is kept, so the call resumes and never undoes a user's repair.
void unpack_archive(const fs::path& archive_path, const fs::path& folder);

}  // namespace mgc
