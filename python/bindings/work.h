#pragma once
// The library works in a thread of its own. The Python thread that called it waits without the GIL,
// and does all that touches Python: plug-ins, the log, and looking for Ctrl-C.

#include <functional>
#include <memory>
#include <optional>

namespace mgc::python {

/// Runs one `work` at a time, and rethrows its exception. After Ctrl-C a step that cannot be cut
/// short ends in the background, so `work` must own all that it uses.
void run_work(std::function<void()> work);

/// The same for work with a result.
template <typename Work>
auto compute(const Work& work) {
  const auto result = std::make_shared<std::optional<decltype(work())>>();
  run_work([=] { result->emplace(work()); });
  return std::move(*result).value();
}

/// From the work: has the caller run `action` with the GIL. An exception there ends the call.
void tell_caller(std::function<void()> action);
/// The same, and waits for it.
void ask_caller(const std::function<void()>& action);

/// Stops any work and waits for it, before the interpreter ends. A further Ctrl-C ends the process.
void finish_work();

}  // namespace mgc::python
