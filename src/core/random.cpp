#include "mgc/core/random.h"

#include <xxhash.h>

namespace mgc {

Random::Random(uint64_t seed, std::string_view purpose)
    : engine_(XXH3_64bits_withSeed(purpose.data(), purpose.size(), seed)) {}

}  // namespace mgc
