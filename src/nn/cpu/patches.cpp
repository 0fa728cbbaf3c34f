#include <algorithm>

#include "nn/cpu/images.h"

namespace mgc::nn::cpu {

void gather_patches(const Images& x, const Patches& patches, int64_t begin, int64_t end,
                    float* all) {
  const int64_t rows = patches.along(0, x.rows);
  const int64_t columns = patches.along(1, x.columns);
  const int64_t run = patches.size[1] * x.channels;
  const int64_t width = patches.size[0] * run;
  const int64_t line = x.columns * x.channels;
  // A stretch of outputs along one row, and one row of their patches at a time.
  for (int64_t first = begin, count = 0; first < end; first += count) {
    count = std::min(end - first, columns - first % columns);
    for (int64_t tap = 0; tap < patches.size[0]; ++tap) {
      const int64_t row = first / columns % rows * patches.stride[0] - patches.padding[0] + tap;
      const int64_t known = row >= 0 && row < x.rows ? line : 0;
      const float* from = x.at(first / columns / rows, known > 0 ? row : 0, 0);
      float* to = all + (first - begin) * width + tap * run;
      int64_t at = (first % columns * patches.stride[1] - patches.padding[1]) * x.channels;
      for (int64_t left = count; left > 0; --left) {
        if (at < 0 || at + run > known) {
          for (int64_t index = 0; index < run; ++index)
            to[index] = at + index >= 0 && at + index < known ? from[at + index] : 0;
        } else if (run == 3) {  // most first layers, where a call would cost more than the copy
          std::copy_n(from + at, 3, to);
        } else {
          std::copy_n(from + at, run, to);
        }
        at += patches.stride[1] * x.channels;
        to += width;
      }
    }
  }
}

}  // namespace mgc::nn::cpu
