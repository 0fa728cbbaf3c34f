#pragma once

#include <algorithm>
#include <cstdio>

#include "audio/codecs.h"

namespace mgc {

/// A Payload as the callbacks of a C library read it. None of them throws.
class PayloadReader {
 public:
  explicit PayloadReader(Payload payload) : payload_(std::move(payload)) {}

  [[nodiscard]] const Payload& payload() const { return payload_; }
  [[nodiscard]] int64_t size() const { return static_cast<int64_t>(payload_.end - payload_.begin); }
  [[nodiscard]] int64_t position() const { return position_; }

  int64_t seek(int64_t offset, int whence) {
    const int64_t origin = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? position_ : size();
    if (offset < -origin || offset > INT64_MAX - origin) return -1;
    return position_ = origin + offset;
  }

  int64_t read(void* bytes, int64_t wanted) {
    const int64_t count = std::max<int64_t>(std::min(wanted, size() - position_), 0);
    try {
      payload_.file.read(payload_.begin + position_,
                         {static_cast<std::byte*>(bytes), static_cast<size_t>(count)});
    } catch (const InputError&) {
      return 0;  // which the codec takes for an early end
    }
    position_ += count;
    return count;
  }

 private:
  Payload payload_;
  int64_t position_ = 0;
};

}  // namespace mgc
