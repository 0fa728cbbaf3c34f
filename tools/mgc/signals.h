#pragma once

namespace mgc::cli {

/// Makes SIGTERM and SIGINT stop mgc at once and leave no unfinished file. Every finished file is
/// whole, so there is nothing else to wait for.
void handle_signals();

}  // namespace mgc::cli
