#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace mgc {

/// A fault in what the user supplied: a file, a flag or a model. Any other exception is a failure
/// of mgc or of the machine. The message names the thing, the cause and what to do.
class InputError : public std::runtime_error {
 public:
  template <typename... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// A job that does not fit the disk or the memory.
class NoRoom : public InputError {
  using InputError::InputError;
};

/// The message without the backtrace that LibTorch appends.
inline std::string_view message_of(const std::exception& error) {
  const std::string_view message = error.what();
  return message.substr(0, message.find("\nException raised from"));
}

}  // namespace mgc
