#pragma once

#include <span>

#include "report/plots/svg.h"

namespace mgc {

/// t-SNE (van der Maaten and Hinton, 2008) of `count` rows, with a perplexity of up to 30. It
/// starts from their first two columns, and its time grows with the square of `count`.
std::vector<Point> tsne(std::span<const float> rows, size_t count);

}  // namespace mgc
