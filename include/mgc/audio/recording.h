#pragma once

#include <span>
#include <string>
#include <vector>

namespace mgc {

/// Audio that a program holds in memory.
struct Recording {
  /// What errors call it.
  std::string name;
  int rate = 0;
  /// Mono.
  std::vector<float> samples;

  /// With the limits that a file has, and mixed as its channels are.
  static Recording of(std::string name, std::span<const float> interleaved, int64_t rate,
                      int channels);
};

}  // namespace mgc
