#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

namespace mgc {

enum class LogLevel { info, warning, error };

/// Where messages go. Any thread may call its functions.
struct LogOutput {
  void (*write)(LogLevel level, std::string_view message);
  /// Draws the progress bar in place of the last one. It is null where no line can be redrawn.
  void (*redraw)(std::string_view line);
};

/// It is standard error, until a program replaces it while no work runs.
LogOutput& log_output();

inline void log_message(LogLevel level, std::string_view message) {
  log_output().write(level, message);
}

template <typename... Args>
void log_info(fmt::format_string<Args...> format, Args&&... args) {
  log_message(LogLevel::info, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void log_warning(fmt::format_string<Args...> format, Args&&... args) {
  log_message(LogLevel::warning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace mgc
