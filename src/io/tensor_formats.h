#pragma once

#include "mgc/io/tensor_file.h"

namespace mgc {

/// torch.save's zip form, since PyTorch 1.6.
std::unique_ptr<TensorFile> open_torch_zip(const fs::path& path);
/// torch.save's older form: five pickles, then the storages.
std::unique_ptr<TensorFile> open_torch_legacy(const fs::path& path);
/// Its one tensor is named "array".
std::unique_ptr<TensorFile> open_npy(const fs::path& path);

}  // namespace mgc
