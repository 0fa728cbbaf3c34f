#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "command.h"
#include "mgc/core/log.h"
#include "mgc/io/file.h"

namespace mgc::cli {
namespace {

sem_t arrived;
std::atomic<int> received = 0;

// A handler may do next to nothing, so a thread waits to do the rest.
void on_signal(int number) {
  received = number;
  sem_post(&arrived);
}

void stop_when_signalled() {
  while (sem_wait(&arrived) != 0) continue;
  abandon_unfinished_files();
  log_info("stopped by {}; the same command goes on from here",
           received == SIGINT ? "Ctrl-C" : "SIGTERM");
  if (received == SIGINT) {
    // A shell ends its script only if the child dies of this signal.
    std::signal(SIGINT, SIG_DFL);
    std::raise(SIGINT);
  }
  _exit(128 + received);
}

}  // namespace

void handle_signals() {
  // A quota on file size is then a failed write with a message, not a sudden death.
  std::signal(SIGXFSZ, SIG_IGN);
  sem_init(&arrived, 0, 0);
  std::thread(stop_when_signalled).detach();
  for (const int number : {SIGTERM, SIGINT}) {
    if (std::signal(number, on_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

}  // namespace mgc::cli
