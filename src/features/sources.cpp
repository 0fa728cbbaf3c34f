// The sources that need nothing but files, memory or other sources.

#include "features/sources.h"

#include "mgc/core/hash.h"

namespace mgc {
namespace {

class FeaturesInFiles : public FeatureSource {
 public:
  explicit FeaturesInFiles(std::vector<fs::path> files) : files_(std::move(files)) {}

  [[nodiscard]] size_t tracks() const override { return files_.size(); }
  [[nodiscard]] std::vector<TrackRows> open(size_t track) const override {
    return {open_track_file(files_[track])};
  }

 private:
  std::vector<fs::path> files_;
};

class FeaturesInMemory : public FeatureSource {
 public:
  explicit FeaturesInMemory(SegmentMatrix matrix) : matrix_(std::move(matrix)) {
    form.parts = {{"", matrix_.width}};
  }

  [[nodiscard]] size_t tracks() const override { return matrix_.offsets.size() - 1; }

  [[nodiscard]] std::vector<TrackRows> open(size_t track) const override {
    return {
        {{matrix_.rows_of(track), matrix_.width}, "the audio", [this, track](std::span<float> to) {
           std::ranges::copy(matrix_.values_of(track), to.begin());
         }}};
  }

  [[nodiscard]] SegmentMatrix load(const Segmenting& segmenting) const override {
    if (segmenting.pool != Pool::none || segmenting.window.length > 1)
      return FeatureSource::load(segmenting);
    SegmentMatrix view = matrix_;  // which shares the values
    view.whole_tracks = segmenting.whole_tracks;
    view.form = form;
    return view;
  }

 private:
  SegmentMatrix matrix_;
};

class SideBySide : public FeatureSource {
 public:
  explicit SideBySide(std::vector<Features> parts) : parts_(std::move(parts)) {}

  [[nodiscard]] size_t tracks() const override { return parts_.front()->tracks(); }

  [[nodiscard]] std::vector<TrackRows> open(size_t track) const override {
    std::vector<TrackRows> rows;
    for (const Features& part : parts_)
      std::ranges::move(part->open(track), std::back_inserter(rows));
    return rows;
  }

  [[nodiscard]] DegradedFeatures degraded(const dsp::Degradation& degradation,
                                          const std::set<size_t>& wanted) const override {
    auto joint = std::make_shared<SideBySide>(*this);
    fs::path example;
    for (Features& part : joint->parts_) {
      const DegradedFeatures own = part->degraded(degradation, wanted);
      part = own.features;
      if (example.empty()) example = own.example;
    }
    return {joint, example};
  }

 private:
  std::vector<Features> parts_;
};

}  // namespace

DegradedFeatures FeatureSource::degraded(const dsp::Degradation& degradation,
                                         const std::set<size_t>& /*wanted*/) const {
  throw InputError("{} degrades audio, and there are only features.", degradation.name());
}

Features features_in_files(std::vector<fs::path> files) {
  return std::make_shared<FeaturesInFiles>(std::move(files));
}

Features features_in_memory(SegmentMatrix matrix) {
  return std::make_shared<FeaturesInMemory>(std::move(matrix));
}

Features side_by_side(const std::vector<Features>& parts, const std::vector<std::string>& names) {
  if (parts.size() == 1) return parts.front();
  auto joint = std::make_shared<SideBySide>(parts);
  joint->form.kind = parts.front()->form.kind;
  for (size_t index = 0; index < parts.size(); ++index) {
    joint->identity = hash_text(joint->identity + parts[index]->identity);
    joint->form.parts.push_back({names[index], parts[index]->form.parts.front().width});
  }
  return joint;
}

}  // namespace mgc
