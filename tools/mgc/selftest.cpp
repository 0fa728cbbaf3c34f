#include "mgc/selftest/selftest.h"

#include "command.h"

namespace mgc::cli {

void selftest_command(Command& command) {
  if (!command.parse("Check a device's encoders and heads against the CPU; exits with 1 on a miss",
                     "mgc selftest --device cuda", Compute::device))
    return;
  const nn::Device device = Command::start(command.device);
  Json trials = Json::array();
  std::string text = fmt::format("{:<28}{:<11}{:<10}{:<8}{:<8}{}\n", "Part", "Precision", "Error",
                                 "Limit", "Result", "Per second");
  int failed = 0;
  run_selftest(device, [&](const Trial& trial) {
    failed += trial.passed() ? 0 : 1;
    trials.push_back({{"name", trial.name},
                      {"precision", trial.precision},
                      {"error", trial.error},
                      {"limit", trial.limit},
                      {"passed", trial.passed()},
                      {"per_second", trial.per_second},
                      {"unit", trial.unit}});
    text += fmt::format("{:<28}{:<11}{:<10.1e}{:<8}{:<8}{:.0f} {}\n", trial.name, trial.precision,
                        trial.error, trial.limit, trial.passed() ? "ok" : "FAILED",
                        trial.per_second, trial.unit);
  });
  command.print({{"device", device.name()}, {"trials", trials}}, text);
  if (failed > 0)
    throw CheckFailed(
        fmt::format("{} of the {} parts are wrong on {}.", failed, trials.size(), device.name()));
}

}  // namespace mgc::cli
