#include "mgc/io/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <vector>

#include "mgc/core/error.h"
#include "mgc/core/handle.h"
#include "mgc/core/progress.h"

namespace mgc {

void unpack_archive(const fs::path& archive_path, const fs::path& folder) {
  const Handle<archive, archive_read_free> reader(archive_read_new());
  const auto checked = [&](la_ssize_t status) {
    if (status < ARCHIVE_OK && status != ARCHIVE_WARN) {
      const char* cause = archive_error_string(reader.get());
      throw InputError("{} cannot be unpacked: {}.", archive_path.string(),
                       cause != nullptr ? cause : "damaged");
    }
    return status;
  };
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_format_tar(reader.get());
  std::vector<std::byte> buffer(1 << 18);
  checked(archive_read_open_filename(reader.get(), archive_path.c_str(), buffer.size()));

  Progress progress("unpacking", static_cast<int64_t>(fs::file_size(archive_path)));
  int64_t consumed = 0;
  archive_entry* entry = nullptr;
  while (checked(archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF) {
    const int64_t position = archive_filter_bytes(reader.get(), -1);
    progress.advance(position - std::exchange(consumed, position));
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_pathname(entry) == nullptr)
      continue;
    const fs::path name = archive_entry_pathname(entry);
    if (!is_contained_name(name)) {
      throw InputError("{} holds {}, which points outside its folder.", archive_path.string(),
                       name.string());
    }
    if (name.filename().string().starts_with("._") || fs::exists(folder / name)) continue;
    AtomicFile file(folder / name);
    for (la_ssize_t count = 0;
         (count = checked(archive_read_data(reader.get(), buffer.data(), buffer.size()))) > 0;) {
      file.append(std::span(buffer).first(static_cast<size_t>(count)));
    }
    file.commit();
  }
}

}  // namespace mgc
