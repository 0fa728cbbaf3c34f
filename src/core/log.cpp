#include "mgc/core/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

namespace mgc {

bool log_is_terminal() {
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  return terminal;
}

void log_message(LogLevel level, std::string_view message) {
  static spdlog::logger logger = [] {
    spdlog::logger made("mgc", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    // On a terminal a message replaces the progress bar, which is then drawn again below it.
    made.set_pattern(log_is_terminal() ? "\r\033[K%v" : "%v");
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

}  // namespace mgc
