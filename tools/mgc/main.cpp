#include "command.h"

// NOLINTNEXTLINE(bugprone-exception-escape): dispatch catches all that can come of an input
int main(int argc, char** argv) {
  mgc::cli::handle_signals();
  return mgc::cli::dispatch(argc, argv);
}
