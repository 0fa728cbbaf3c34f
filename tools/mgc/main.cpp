#include <csignal>

#include "command.h"

// NOLINTNEXTLINE(bugprone-exception-escape): dispatch catches all that can come of an input
int main(int argc, char** argv) {
  using namespace mgc::cli;
  // A quota on file size is then a failed write with a message, not a sudden death.
  std::signal(SIGXFSZ, SIG_IGN);
  std::vector<std::unique_ptr<Command>> commands;
  for (const auto make :
       {make_run_command, make_resample_command, make_extract_command, make_train_command,
        make_aggregate_command, make_fetch_command, make_synth_command}) {
    commands.push_back(make());
  }
  return dispatch(argc, argv, commands);
}
