#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

namespace mgc {

enum class LogLevel { info, warning, error };

/// Writes one message to standard error.
void log_message(LogLevel level, std::string_view message);
/// Whether standard error is a terminal, on which a line can be redrawn.
bool log_is_terminal();

template <typename... Args>
void log_info(fmt::format_string<Args...> format, Args&&... args) {
  log_message(LogLevel::info, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void log_warning(fmt::format_string<Args...> format, Args&&... args) {
  log_message(LogLevel::warning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace mgc
