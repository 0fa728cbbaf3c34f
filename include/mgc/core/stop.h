#pragma once
// How a program that calls mgc as a library ends its work early.

namespace mgc {

/// It is no std::exception, so that nothing takes it for the fault of a file or of a job.
struct Stopped {};

/// While it is requested, work throws Stopped at its next step. What is finished stays on disk.
void request_stop(bool requested);
void stop_if_requested();

}  // namespace mgc
