#pragma once

#include <memory>

namespace mgc {

template <auto release>
struct Releaser {
  template <typename T>
  void operator()(T* handle) const {
    release(handle);
  }
};

/// Owns a C library's handle: `Handle<SNDFILE, sf_close>`.
template <typename T, auto release>
using Handle = std::unique_ptr<T, Releaser<release>>;

}  // namespace mgc
