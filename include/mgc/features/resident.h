#pragma once

// Features that go from an encoder to their heads in a GPU's memory, and never reach the disk.

#include "mgc/features/extractor.h"
#include "mgc/features/source.h"

namespace mgc {

/// Extracts the manifest's layers, which are those of a native model, in one pass. They are the
/// same as stored ones. The result is empty if a value is not finite in the stored type, or if they
/// do not fit after all; a store can then say why, or cope.
std::map<Layer, Features> extract_onto(nn::Device device, const Manifest& manifest,
                                       Extractor& extractor, AudioCache* cache);

}  // namespace mgc
