// From a source's rows to a SegmentMatrix.

#include <ATen/ATen.h>

#include <cmath>
#include <ranges>

#include "features/pooling.h"
#include "mgc/core/parallel.h"
#include "mgc/features/source.h"
#include "mgc/nn/gpu.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

/// One track's rows in each part. The first sets their number, and the others are averaged or
/// repeated to match it.
class TrackParts {
 public:
  TrackParts(const FeatureSource& features, size_t track, const Segmenting& segmenting)
      : segmenting_(segmenting), parts_(features.open(track)) {
    for (const TrackRows& part : parts_) widths_.push_back(segmenting.loaded(part.size, 1).width);
  }

  [[nodiscard]] const TrackRows& first() const { return parts_.front(); }
  /// As loaded, for each part. It is empty for a track that is left out.
  [[nodiscard]] const std::vector<int64_t>& widths() const { return widths_; }

  [[nodiscard]] int64_t rows() const {
    return parts_.empty() ? 0 : std::max(own_rows(), segmenting_.window.length);
  }

  // A track that is shorter than a window is played again until it fills one.
  void read(std::span<float> rows) const {
    if (parts_.empty()) return;
    const int64_t width = std::reduce(widths_.begin(), widths_.end());
    if (this->rows() * width != std::ssize(rows)) fail_changed(parts_[0].name);
    const auto own = static_cast<size_t>(own_rows() * width);
    if (parts_.size() == 1 && segmenting_.pool == Pool::none) {
      parts_[0].read(rows.first(own));
    } else {
      for (size_t part = 0, column = 0; part < parts_.size(); column += widths_[part++])
        spread(part, rows.subspan(column), width);
    }
    for (size_t at = own; at < rows.size(); ++at) rows[at] = rows[at - own];
  }

 private:
  [[nodiscard]] int64_t own_rows() const { return segmenting_.loaded(parts_[0].size, 1).rows; }

  void spread(size_t part, std::span<float> rows, int64_t stride) const {
    const TrackRows& own = parts_[part];
    const int64_t count = own_rows();
    const bool pools = segmenting_.pool != Pool::none;
    std::vector<float> values;
    if (own.pool && pools) {
      values = own.pool(count);
    } else {
      values.resize(static_cast<size_t>(own.size.rows * own.size.width));
      own.read(values);
      if (pools || own.size.rows != count) {
        Pooler pooler(own.size, count);
        pooler.add(nn::view_of(values, own.size.width));
        values = pooler.finish();
      }
    }
    for (int64_t row = 0; row < count; ++row)
      std::copy_n(&values[row * std::ssize(values) / count], widths_[part], &rows[row * stride]);
  }

  const Segmenting& segmenting_;
  std::vector<TrackRows> parts_;
  std::vector<int64_t> widths_;
};

// Extends the offsets by the source's tracks.
void lay_out(SegmentMatrix& matrix, const FeatureSource& features, const Segmenting& segmenting) {
  if (matrix.offsets.size() == 1)
    matrix = {.window = segmenting.window,
              .whole_tracks = segmenting.whole_tracks,
              .form = features.form};
  for (size_t track = 0; track < features.tracks(); ++track) {
    const TrackParts files(features, track, segmenting);
    matrix.offsets.push_back(matrix.rows() + files.rows());
    if (files.rows() == 0) continue;
    const int64_t width = std::reduce(files.widths().begin(), files.widths().end());
    if (matrix.width != 0 && width != matrix.width) {
      throw InputError(
          "{} has features of width {}, and the tracks before it of width {}. The shape must be "
          "[segments, width].",
          files.first().name, files.first().size.width,
          matrix.width / segmenting.loaded({0, 1}, 1).width);
    }
    matrix.width = width;
    matrix.form.parts.resize(files.widths().size());
    for (size_t part = 0; part < files.widths().size(); ++part)
      matrix.form.parts[part].width = files.widths()[part];
  }
}

}  // namespace

Pool pool_named(const std::string& name) {
  return name == "mean" ? Pool::mean : name == "meanstd" ? Pool::meanstd : Pool::none;
}

MatrixSize Segmenting::loaded(MatrixSize stored, size_t tracks) const {
  if (pool == Pool::none) return stored;
  return {static_cast<int64_t>(tracks) * pieces,
          pool == Pool::meanstd ? 2 * stored.width : stored.width};
}

SegmentMatrix FeatureSource::load(const Segmenting& segmenting) const {
  SegmentMatrix matrix;
  lay_out(matrix, *this, segmenting);
  matrix.allocate();
  parallel_for(static_cast<int64_t>(tracks()), [&](size_t track) {
    TrackParts(*this, track, segmenting).read(matrix.values_of(track));
  });
  return matrix;
}

MatrixSize FeatureSource::size(const Segmenting& segmenting) const {
  SegmentMatrix matrix;
  lay_out(matrix, *this, segmenting);
  return {matrix.rows(), matrix.width};
}

SegmentMatrix FeatureSource::load_onto(nn::Device device) const {
  SegmentMatrix matrix = load({});
  if (device.is_cpu()) {
    if (device.precision == nn::Precision::fast)
      matrix.quantise(std::views::iota(size_t{0}, tracks()) | std::ranges::to<std::vector>());
    return matrix;
  }
  const at::Tensor rows =
      at::from_blob(matrix.values.get(), {matrix.rows(), matrix.width}, at::kFloat);
  const nn::OwnStream stream(device);
  const at::Tensor moved = nn::to_device_if_room(rows, nn::torch_device(device), at::kFloat);
  if (moved.defined()) matrix.on_device = std::make_shared<at::Tensor>(moved);
  return matrix;
}

void append_on_disk(SegmentMatrix& matrix, const FeatureSource& features,
                    const Segmenting& segmenting, const fs::path& folder) {
  const size_t first_track = matrix.offsets.size() - 1;
  const int64_t first = matrix.rows();
  lay_out(matrix, features, segmenting);
  const auto place = [first, width = matrix.width](int64_t row) {
    return MatrixSize{row - first, width}.bytes();
  };
  require_disk_space(folder, place(matrix.rows()), "the rows that training reads from the disk");
  const auto scratch = std::make_shared<ScratchFile>(folder);
  parallel_for(static_cast<int64_t>(features.tracks()), [&](size_t index) {
    const size_t track = first_track + index;
    std::vector<float> rows(static_cast<size_t>(matrix.rows_of(track) * matrix.width));
    TrackParts(features, index, segmenting).read(rows);
    scratch->write(place(matrix.offsets[track]), std::as_bytes(std::span(rows)));
  });
  matrix.first_fetched = std::min(matrix.first_fetched, first);
  matrix.fetch = [=, earlier = matrix.fetch](int64_t row, std::span<float> rows) {
    row < first ? earlier(row, rows) : scratch->read(place(row), std::as_writable_bytes(rows));
  };
  matrix.announce = [=, earlier = matrix.announce, length = matrix.window.length](int64_t row) {
    if (row >= first) return scratch->announce_read(place(row), place(row + length) - place(row));
    if (earlier) earlier(row);
  };
}

}  // namespace mgc
