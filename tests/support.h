#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "mgc/core/error.h"
#include "mgc/core/random.h"
#include "mgc/io/file.h"

namespace mgc {

/// A folder that lasts as long as the object.
class Scratch {
 public:
  Scratch() { fs::create_directories(path_); }
  ~Scratch() { fs::remove_all(path_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] fs::path write(const std::string& name, std::string_view content) const {
    // Not write_file: property tests write thousands of files, and need no sync.
    std::ofstream(path_ / name, std::ios::binary) << content;
    return path_ / name;
  }

 private:
  fs::path path_ = fs::temp_directory_path() / fmt::format("mgc-test-{}", getpid());
};

/// Runs a property on `cases` seeded inputs, and names the seed of the first that fails.
template <typename Property>
void for_seeds(uint64_t cases, Property property) {
  for (uint64_t seed = 0; seed < cases && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Random random(seed, "test");
    property(random);
  }
}

/// From 1 to `most`.
inline int64_t up_to(Random& random, uint64_t most) {
  return static_cast<int64_t>(1 + random.below(most));
}

inline auto refuses_with(const std::string& words) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(words));
}

}  // namespace mgc
