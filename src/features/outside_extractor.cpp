// Embeddings that were made elsewhere, in the place of a model. docs/data.md has their forms.

#include <ATen/ATen.h>

#include "features/extractors.h"
#include "features/sources.h"
#include "mgc/core/hash.h"
#include "mgc/core/parallel.h"
#include "mgc/core/text.h"
#include "mgc/data/listing.h"
#include "mgc/encoders/plugin.h"
#include "mgc/features/embed.h"
#include "mgc/io/csv.h"
#include "mgc/io/folders.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

/// One track's: a file of its own, or a row of a matrix.
struct Embedding {
  std::string name;
  fs::path file;
  std::optional<int64_t> row;
  /// [layers, time, width]
  Shape shape;
};

Shape read_shape(const fs::path& path, size_t least_axes, const char* expected) {
  const std::unique_ptr<TensorFile> file = open_tensor_file(path);
  const TensorRecord& record = file->at(features_in(*file));
  Shape shape = record.shape;
  if (shape.size() == 4 && shape[1] == 1) shape.erase(shape.begin() + 1);  // a batch of one
  if (shape.size() < least_axes || shape.size() > 3 || std::ranges::contains(shape, 0) ||
      record.type == ElementType::other)
    throw InputError("{} has the shape {}; it must hold floats of shape {}.", path.string(),
                     format_shape(record.shape), expected);
  return shape;
}

std::vector<Embedding> list_matrix(const fs::path& path) {
  const Shape shape = read_shape(path, 2, "[tracks, width] or [tracks, layers, width]");
  fs::path names = names_beside(path);
  if (!fs::exists(names)) names = fs::path(path).replace_extension(".txt");
  if (!fs::exists(names))
    throw InputError("{} needs the names of its rows' tracks, one on each line of {}.",
                     path.string(), names.string());
  std::vector<Embedding> rows;
  for (const Line& line : read_lines(names))
    rows.push_back(
        {line.text, path, std::ssize(rows), {shape.size() == 3 ? shape[1] : 1, 1, shape.back()}});
  if (std::ssize(rows) != shape[0])
    throw InputError("{} has {}, and {} has {}.", path.string(), count_of(shape[0], "row"),
                     names.string(), count_of(rows.size(), "name"));
  return rows;
}

std::vector<Embedding> list_embeddings(const fs::path& path) {
  if (!fs::is_directory(path)) return list_matrix(path);
  const std::vector<fs::path> files = list_files(path, is_embedding_file).wanted;
  if (files.size() == 1) return list_matrix(path / files[0]);
  std::vector<Embedding> all(files.size());
  parallel_for(std::ssize(files), [&](int64_t index) {
    Shape shape =
        read_shape(path / files[index], 1, "[width], [time, width] or [layers, time, width]");
    shape.insert(shape.begin(), 3 - shape.size(), 1);
    all[index] = {fs::path(files[index]).replace_extension(), path / files[index], {}, shape};
  });
  return all;
}

class OutsideExtractor : public Extractor {
 public:
  explicit OutsideExtractor(const fs::path& path) : embeddings_(list_embeddings(path)) {
    const Embedding& first = embeddings_.front();
    std::vector<std::string> hashes(embeddings_.size());
    parallel_for(std::ssize(hashes), [&](int64_t index) {
      const Embedding& own = embeddings_[index];
      if (own.shape[0] != first.shape[0] || own.shape[2] != first.shape[2])
        throw InputError("{} has {} of width {}, and {} has {} of width {}.", own.file.string(),
                         count_of(own.shape[0], "layer"), own.shape[2], first.file.string(),
                         first.shape[0], first.shape[2]);
      hashes[index] = own.name + (own.row > 0 ? "" : hash_file(own.file));
    });
    if (first.shape[0] > 1000)
      throw InputError("{} has {} layers, and the limit is 1,000. Layers are its first axis.",
                       first.file.string(), first.shape[0]);
    facts_.model = path;
    facts_.location = fs::absolute(path).lexically_normal();
    facts_.width = first.shape[2];
    facts_.depth = static_cast<int>(first.shape[0]) - 1;
    for (int index = 0; facts_.depth > 0 && index <= facts_.depth; ++index)
      facts_.layers.push_back({index});
    facts_.layers.push_back(Layer::final());
    facts_.recipe = {{"backend", outside_backend},
                     {"checkpoint", hash_text(Json(hashes).dump())},
                     {"implementation", 1},
                     {"resampler", "none"}};
    // No audio is read, so none is too short.
    facts_.sample_rate = 1;
    facts_.least_samples = 0;
    facts_.calls_at_once = 8;
  }

  // It is the embeddings that look for their tracks, so that one name never serves two of those.
  void match(const Dataset& dataset) override {
    const std::vector<Track> tracks = dataset.all_tracks();
    const TrackFinder finder(tracks);
    by_track_.clear();
    for (const Embedding& own : embeddings_) {
      for (const size_t index : finder.find(own.name, facts_.model)) {
        const auto [earlier, added] = by_track_.emplace(tracks[index].id, &own);
        if (!added)
          throw InputError("{} has both {} and {} for the track {}. Keep one.", facts_.model,
                           earlier->second->name, own.name, earlier->first);
      }
    }
    std::vector<std::string> missing;
    for (const Track& track : dataset.tracks) {
      if (!by_track_.contains(track.id)) missing.push_back(track.id);
    }
    if (missing.empty()) return;
    throw InputError("{} has no embedding for {}: {}. Each must have the stem of its audio file.",
                     facts_.model, count_of(missing.size(), "track"), list_some(missing));
  }

  [[nodiscard]] int64_t count_segments(const Source& source, Layer /*layer*/) const override {
    return embedding_of(source).shape[1];
  }

  void load(const Pass& pass) override {
    layers_ = pass.layers;
    if (embeddings_.front().row && !matrix_.defined()) matrix_ = read(embeddings_.front().file);
  }

  void unload() override { matrix_.reset(); }

  void extract(const Source& source, const Sink& sink) const override {
    const Embedding& own = embedding_of(source);
    const at::Tensor values = own.row ? matrix_[*own.row] : read(own.file);
    if (values.numel() != c10::multiply_integers(own.shape)) fail_changed(own.file);
    if (!std::isfinite(nn::largest_magnitude(values)))
      throw InputError("{} holds NaN or infinity for {}.", own.file.string(), source.track.id);
    for (const Layer layer : layers_) {
      const at::Tensor rows = values.view(own.shape)[std::min(layer.index, facts_.depth)];
      sink({layer, rows, rows});
    }
  }

 private:
  static at::Tensor read(const fs::path& path) {
    const std::unique_ptr<TensorFile> file = open_tensor_file(path);
    return nn::load_tensor(*file, features_in(*file));
  }

  [[nodiscard]] const Embedding& embedding_of(const Source& source) const {
    const auto found = by_track_.find(source.track.id);
    if (found != by_track_.end()) return *found->second;
    throw InputError(
        "{} holds embeddings that were made elsewhere, and cannot hear {}. To classify new "
        "embeddings, train on them with `mgc train`.",
        facts_.model, source.track.source.string());
  }

  std::vector<Embedding> embeddings_;
  std::map<std::string, const Embedding*> by_track_;
  std::vector<Layer> layers_;
  at::Tensor matrix_;
};

}  // namespace

bool is_from_elsewhere(const FeatureSettings& settings) {
  const fs::path path = settings.model;
  std::error_code none;
  if (is_built_in(settings) || find_plugin(settings.model) ||
      path.filename() == "model.safetensors")
    return false;
  if (!fs::is_directory(path, none)) return fs::exists(path, none) && is_embedding_file(path);
  const auto has = [&](const char* name) { return fs::exists(path / name); };
  return std::ranges::none_of(std::array{"config.json", "model.safetensors", "manifest.json"},
                              has) &&
         !list_files(path, is_embedding_file).wanted.empty();
}

std::unique_ptr<Extractor> make_outside_extractor(const fs::path& path) {
  return std::make_unique<OutsideExtractor>(path);
}

}  // namespace mgc
