#pragma once

#include <filesystem>

namespace mgc {

/// For a libcurl that was built on another system: the file of authorities that downloads trust,
/// unless SSL_CERT_FILE names one. Call it before any download.
void trust_certificates(const std::filesystem::path& file);

}  // namespace mgc
