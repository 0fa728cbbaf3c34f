// A tile of an image is taken to 36 points, where the convolution is one matrix multiplication for
// each point, and back.

#include <algorithm>
#include <array>

#include "mgc/core/parallel.h"
#include "nn/cpu/images.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/cpu/winograd_images.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "nn/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mgc::nn::cpu::HWY_NAMESPACE {

constexpr int64_t tile_side = 4;
constexpr int64_t points = 36;

/// Between the 6 points and `side` pixels, along one axis.
template <size_t side>
using Transform = std::array<std::array<float, side>, 6>;

// The points are 0, ±a, ±b and infinity. The usual 1 and 2 would round several times as badly.
constexpr float a = 0.625F;
constexpr float b = 1.5F;
constexpr float aa = a * a;
constexpr float bb = b * b;
constexpr float by_a = 1 / (2 * aa * (aa - bb));
constexpr float by_b = 1 / (2 * bb * (bb - aa));
// clang-format off
constexpr Transform<6> of_input{{{aa * bb, 0,       -aa - bb, 0,        1, 0},
                                 {0,       -a * bb, -bb,      a,        1, 0},
                                 {0,       a * bb,  -bb,      -a,       1, 0},
                                 {0,       -b * aa, -aa,      b,        1, 0},
                                 {0,       b * aa,  -aa,      -b,       1, 0},
                                 {0,       aa * bb, 0,        -aa - bb, 0, 1}}};
constexpr Transform<3> of_filter{{{1 / (aa * bb), 0,         0},
                                  {by_a,          a * by_a,  aa * by_a},
                                  {by_a,          -a * by_a, aa * by_a},
                                  {by_b,          b * by_b,  bb * by_b},
                                  {by_b,          -b * by_b, bb * by_b},
                                  {0,             0,         1}}};
constexpr Transform<4> of_output{{{1, 0,  0,  0},
                                  {1, a,  aa, a * aa},
                                  {1, -a, aa, -a * aa},
                                  {1, b,  bb, b * bb},
                                  {1, -b, bb, -b * bb},
                                  {0, 0,  0,  1}}};
// clang-format on

// Applies `factor(to, from)` along both axes of a square. Its zeros and ones cost nothing.
template <size_t inputs, size_t outputs, typename Factor, typename Read, typename Write>
HWY_INLINE void transform_square(Factor factor, Read read, Write write) {
  const auto mix = [&](size_t to, const Vector* values) HWY_ATTR {
    Vector sum = splat(0);
    bool is_first = true;
#pragma GCC unroll 6
    for (size_t from = inputs; from > 0; --from) {
      const float by = factor(to, from - 1);
      if (by == 0) continue;
      sum = is_first ? hn::Mul(values[from - 1], splat(by))
                     : hn::MulAdd(values[from - 1], splat(by), sum);
      is_first = false;
    }
    return sum;
  };
  Vector half[outputs][inputs];  // NOLINT(modernize-avoid-c-arrays): GCC spills a std::array
#pragma GCC unroll 6
  for (size_t row = 0; row < inputs; ++row) {
    Vector values[inputs];  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 6
    for (size_t column = 0; column < inputs; ++column) values[column] = read(row * inputs + column);
#pragma GCC unroll 6
    for (size_t column = 0; column < outputs; ++column) half[column][row] = mix(column, values);
  }
#pragma GCC unroll 6
  for (size_t column = 0; column < outputs; ++column) {
#pragma GCC unroll 6
    for (size_t row = 0; row < outputs; ++row)
      write(row * outputs + column, mix(row, half[column]));
  }
}

/// Some tiles' values: a matrix of tiles × channels for each point.
struct AtPoints {
  AtPoints(Buffer& space, int64_t tiles, int64_t channels)
      : tiles(tiles),
        channels(channels),
        stride(divide_up(channels, lanes) * lanes),
        plane(tiles * stride + 16),  // or all points would meet in one set of the cache
        data(space.reserve(points * plane)) {}

  [[nodiscard]] Matrix matrix(int64_t point) const {
    return {data + point * plane, tiles, channels, stride};
  }
  [[nodiscard]] Output output(int64_t point) const { return {data + point * plane, stride}; }

  int64_t tiles, channels, stride, plane;
  float* data;
};

/// Images under a grid of tiles, which starts `padding` before their corner.
struct Tiled {
  Images images;
  int64_t padding;
  int64_t down = divide_up(images.rows, tile_side);
  int64_t across = divide_up(images.columns, tile_side);

  [[nodiscard]] int64_t tiles() const { return images.items * down * across; }

  /// Pixels that lie outside the image are `outside`.
  template <size_t side>
  [[nodiscard]] std::array<float*, side * side> pixels(int64_t tile, float* outside) const {
    const int64_t top = tile / across % down * tile_side - padding;
    const int64_t left = tile % across * tile_side - padding;
    std::array<float*, side * side> found;  // NOLINT(*-member-init)
    for (int64_t row = top, at = 0; row < top + int64_t{side}; ++row) {
      for (int64_t column = left; column < left + int64_t{side}; ++column) {
        const bool inside = row >= 0 && row < images.rows && column >= 0 && column < images.columns;
        found[at++] = inside ? images.at(tile / across / down, row, column) : outside;
      }
    }
    return found;
  }
};

// Calls `body(channel, count)` for each vector of channels, with a constant count for whole ones.
template <typename Body>
HWY_INLINE void for_each_vector(int64_t channels, Body body) {
  int64_t at = 0;
  for (; at + lanes <= channels; at += lanes) body(at, std::integral_constant<int64_t, lanes>());
  if (at < channels) body(at, channels - at);
}

// Row `row` of each point's matrix gets the tile `tile`.
template <const auto& transform>
HWY_NOINLINE void to_points(const Tiled& from, int64_t tile, const AtPoints to, int64_t row) {
  constexpr size_t side = transform[0].size();
  thread_local std::vector<float> zeros;
  zeros.resize(std::max<size_t>(zeros.size(), to.channels));
  const auto pixels = from.pixels<side>(tile, zeros.data());
  for_each_vector(to.channels, [&](int64_t at, auto count) HWY_ATTR {
    transform_square<side, 6>([](size_t point, size_t pixel) { return transform[point][pixel]; },
                              [&](size_t pixel)
                                  HWY_ATTR { return load(pixels[pixel] + at, count); },
                              [&](int64_t point, Vector value)
                                  HWY_ATTR { store(value, to.output(point).row(row) + at); });
  });
}

template <const auto& transform>
HWY_NOINLINE void to_pixels(const AtPoints from, int64_t row, const float* bias, const Tiled& to,
                            int64_t tile) {
  constexpr size_t side = transform[0].size();
  thread_local Buffer unwanted;
  const auto pixels = to.pixels<side>(tile, unwanted.reserve(from.channels));
  for_each_vector(from.channels, [&](int64_t at, auto count) HWY_ATTR {
    const Vector added = bias == nullptr ? splat(0) : load(bias + at, count);
    transform_square<6, side>(
        [](size_t pixel, size_t point) { return transform[point][pixel]; },
        [&](int64_t point) HWY_ATTR { return load(from.output(point).row(row) + at, count); },
        [&](size_t pixel, Vector value)
            HWY_ATTR { store(hn::Add(value, added), pixels[pixel] + at, count); });
  });
}

// A piece of the tiles is small enough for the cache. Few tiles are cut finer, for the threads.
int64_t tiles_in_piece(int64_t tiles) {
  return std::min<int64_t>(48, divide_up(tiles, 4 * tile_rows) * tile_rows);
}

void transform_filters(const Images& filters, Arithmetic lowest, WinogradFilters& transformed,
                       Loop loop) {
  thread_local Buffer space;
  const AtPoints all(space, filters.items, filters.channels);
  loop(filters.items, [&](int64_t item) { to_points<of_filter>({filters, 0}, item, all, item); });
  loop(points, [&](int64_t point) {
    pack(all.matrix(point).transposed(), transformed.by_point[point], lowest);
  });
}

void convolve_tiles(const Images& x, int64_t padding, const WinogradFilters& filters,
                    const float* bias, const Images& out, Loop loop) {
  const Tiled outputs{out, 0};
  const Tiled inputs{x, padding, outputs.down, outputs.across};
  const int64_t piece = tiles_in_piece(outputs.tiles());
  loop(divide_up(outputs.tiles(), piece), [&](int64_t index) {
    thread_local std::array<Buffer, 2> space;
    const int64_t first = index * piece;
    const AtPoints before(space[0], std::min(piece, outputs.tiles() - first), x.channels);
    const AtPoints after(space[1], before.tiles, out.channels);
    for (int64_t row = 0; row < before.tiles; ++row)
      to_points<of_input>(inputs, first + row, before, row);
    for (int64_t point = 0; point < points; ++point)
      multiply(before.matrix(point), filters.by_point[point], after.output(point));
    for (int64_t row = 0; row < after.tiles; ++row)
      to_pixels<of_output>(after, row, bias, outputs, first + row);
  });
}

// The threads share out the points, so that each sum over the tiles has one order.
void sum_tile_gradients(const Images& x, int64_t padding, const Images& outer, Arithmetic lowest,
                        const Images& out, Loop loop) {
  constexpr int64_t piece = 256;
  const Tiled outputs{outer, 0};
  const Tiled inputs{x, padding, outputs.down, outputs.across};
  thread_local std::array<Buffer, 3> space;
  const AtPoints sums(space[2], outer.channels, x.channels);
  for (int64_t first = 0; first < outputs.tiles(); first += piece) {
    const AtPoints before(space[0], std::min(piece, outputs.tiles() - first), x.channels);
    const AtPoints after(space[1], before.tiles, outer.channels);
    loop(before.tiles, [&](int64_t row) {
      to_points<of_input>(inputs, first + row, before, row);
      to_points<of_output>(outputs, first + row, after, row);
    });
    loop(points, [&](int64_t point) {
      add_product(after.matrix(point).transposed(), before.matrix(point), lowest,
                  sums.output(point), first > 0);
    });
  }
  loop(out.items, [&](int64_t item) { to_pixels<of_filter>(sums, item, nullptr, {out, 0}, item); });
}

}  // namespace mgc::nn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mgc::nn::cpu {

HWY_EXPORT(transform_filters);
HWY_EXPORT(convolve_tiles);
HWY_EXPORT(sum_tile_gradients);

void winograd_transform(const Images& filters, Arithmetic lowest, WinogradFilters& transformed,
                        Loop loop) {
  HWY_DYNAMIC_DISPATCH(transform_filters)
  (filters, std::min(lowest, Arithmetic::int16), transformed, loop);
}

void winograd_convolve(const Images& x, int64_t padding, const WinogradFilters& filters,
                       const float* bias, const Images& out, Loop loop) {
  HWY_DYNAMIC_DISPATCH(convolve_tiles)(x, padding, filters, bias, out, loop);
}

void winograd_filter_gradient(const Images& x, int64_t padding, const Images& outer,
                              Arithmetic lowest, const Images& out, Loop loop) {
  HWY_DYNAMIC_DISPATCH(sum_tile_gradients)
  (x, padding, outer, std::min(lowest, Arithmetic::int16), out, loop);
}

}  // namespace mgc::nn::cpu
#endif
