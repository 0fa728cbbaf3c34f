#pragma once

#include "mgc/encoders/encoder.h"

namespace mgc {

/// A file that keeps the contract in docs/models.md.
std::unique_ptr<Model> open_torchscript_model(const fs::path& path);

}  // namespace mgc
