#include "mgc/core/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

namespace mgc {
namespace {

void redraw_on_terminal(std::string_view line) {
  fmt::print(stderr, "\r\033[K{}", line);
}

void write_to_standard_error(LogLevel level, std::string_view message) {
  static spdlog::logger logger = [] {
    spdlog::logger made("mgc", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    // On a terminal a message replaces the progress bar, which is then drawn again below it.
    made.set_pattern(log_output().redraw != nullptr ? "\r\033[K%v" : "%v");
    return made;
  }();
  if (level == LogLevel::error) {
    logger.error("error: {}", message);
  } else if (level == LogLevel::warning) {
    logger.warn("warning: {}", message);
  } else {
    logger.info("{}", message);
  }
}

}  // namespace

LogOutput& log_output() {
  static LogOutput output{write_to_standard_error,
                          isatty(STDERR_FILENO) != 0 ? redraw_on_terminal : nullptr};
  return output;
}

}  // namespace mgc
