#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace mgc {

/// XXH3-128 of a stream of bytes. Stored keys are made with it, so it is part of the file formats.
class Hasher {
 public:
  Hasher();
  void add(std::span<const std::byte> bytes);
  /// 32 hexadecimal digits.
  [[nodiscard]] std::string digest() const;

 private:
  std::unique_ptr<void, void (*)(void*)> state_;
};

std::string hash_text(std::string_view text);

}  // namespace mgc
