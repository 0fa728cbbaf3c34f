#include <sys/resource.h>

#include "command.h"

// NOLINTNEXTLINE(bugprone-exception-escape): dispatch catches all that can come of an input
int main(int argc, char** argv) {
  using namespace mgc::cli;
  handle_signals();
  // Extraction has a file open for each layer of each track in progress.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  return dispatch(argc, argv);
}
