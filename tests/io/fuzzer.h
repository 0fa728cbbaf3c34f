#pragma once

#include <cstddef>
#include <cstdint>

/// libFuzzer's entry point; see scripts/fuzz.sh. It reads `data` as a file, and any outcome but a
/// result or an InputError is a fault.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);
