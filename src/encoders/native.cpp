#include "encoders/native.h"

#include <algorithm>

#include "mgc/core/parallel.h"
#include "mgc/core/registry.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

using Family = Architecture (*)(const ConfigReader& config, const ConfigReader& preprocessor);

Family family_of(const ConfigReader& config) {
  static const std::map<std::string, Family> families{
      {"audio-spectrogram-transformer", ast_architecture},
      {"hubert", wav2vec2_architecture},
      {"mert_model", wav2vec2_architecture},
      {"wav2vec2", wav2vec2_architecture},
      {"wavlm", wav2vec2_architecture}};
  const auto type = config.get<std::string>("model_type");
  const auto family = families.find(type);
  if (family == families.end()) {
    throw InputError(
        "{} has the model_type {}; mgc runs {}. Export another to TorchScript to use it.",
        config.source(), type, list_names(families));
  }
  return family->second;
}

Architecture read_architecture(const ModelFiles& files) {
  const ConfigReader config(read_json(files.config), files.config.string());
  const Family family = family_of(config);
  Json preprocessor = read_json(files.preprocessor);
  if (files.preprocessor.filename() == "processor_config.json") {
    preprocessor = ConfigReader(preprocessor, files.preprocessor.string())
                       .get<Json::object_t>("feature_extractor");
  }
  return family(config, ConfigReader(preprocessor, files.preprocessor.string()));
}

class NativeEncoder : public Encoder {
 public:
  NativeEncoder(const Architecture& architecture, const Weights& weights, const Pass& pass)
      : wanted_(pass.layers),
        first_(pass.start.value_or(Layer{0})),
        device_(weights.device()),
        precision_(weights.precision()) {
    const TransformerConfig& config = architecture.transformer;
    const BlockNames names = architecture.block_names(weights);
    blocks_.resize(
        static_cast<size_t>(std::min(wanted_.back().index, config.blocks) - first_.index));
    const auto load = [&](int64_t job) {
      if (job > 0) {
        blocks_[job - 1] =
            std::make_unique<TransformerBlock>(weights, names, config, first_.index + job - 1);
      } else if (!pass.start) {
        embedding_ = architecture.load_embedding(weights);
      }
    };
    if (!weights.is_tuned()) parallel_jobs(std::ssize(blocks_) + 1, 4, load);
    // Whether gradients are on is known to this thread alone.
    for (int64_t job = 1; weights.is_tuned() && job <= std::ssize(blocks_); ++job) load(job);
    if (config.buckets) distance_bias_.emplace(weights, names, config.heads, *config.buckets);
    if (wanted_.back() == Layer::final() && !architecture.final_norm.empty()) {
      final_norm_ = weights.norm(architecture.final_norm, config.width, config.epsilon);
    }
  }

  void encode(const std::vector<at::Tensor>& windows, const Emit& emit) const override {
    Sequences sequences;
    const auto offer = [&](Layer layer, const at::Tensor& state) {
      if (std::binary_search(wanted_.begin(), wanted_.end(), layer))
        emit(layer, state.split_with_sizes(sequences.lengths));
    };
    // `fast` stores 16 bits. Rounding each state so makes going on from a stored one exact.
    const auto as_stored = [&](const at::Tensor& state) {
      return precision_ == nn::Precision::fast ? nn::round_to_half(state) : state;
    };
    at::Tensor state = embed(windows, sequences.lengths);
    if (embedding_) state = as_stored(state);
    Layer layer = first_;
    offer(layer, state);
    if (distance_bias_)
      sequences.by_distance = distance_bias_->for_length(std::ranges::max(sequences.lengths));
    for (const auto& block : blocks_) {
      state = as_stored((*block)(state, sequences));
      offer(Layer{++layer.index}, state);
    }
    offer(Layer::final(), final_norm_ ? (*final_norm_)(state) : state);
  }

 private:
  // One window after another: in the front end one has more rows than a whole batch has later.
  [[nodiscard]] at::Tensor embed(std::vector<at::Tensor> windows,
                                 std::vector<int64_t>& lengths) const {
    for (at::Tensor& window : windows) {
      window = nn::to_device(window, device_);
      if (embedding_) window = embedding_(window);
      lengths.push_back(window.size(0));
    }
    return windows.size() == 1 ? windows[0] : at::cat(windows);
  }

  std::vector<Layer> wanted_;
  Layer first_;
  at::Device device_;
  nn::Precision precision_;
  Embedding embedding_;
  std::optional<DistanceBias> distance_bias_;
  std::vector<std::unique_ptr<TransformerBlock>> blocks_;
  std::optional<nn::LayerNorm> final_norm_;
};

class NativeBlocks : public TunableBlocks {
 public:
  NativeBlocks(Architecture architecture, Weights weights, Pass pass)
      : architecture_(std::move(architecture)),
        weights_(std::move(weights)),
        pass_(std::move(pass)) {
    weights_.keep_in(parameters_);
    const NativeEncoder reads_them(architecture_, weights_, pass_);
  }

  [[nodiscard]] const std::map<std::string, at::Tensor>& parameters() const override {
    return parameters_;
  }

  [[nodiscard]] std::unique_ptr<Encoder> encoder() const override {
    return std::make_unique<NativeEncoder>(architecture_, weights_, pass_);
  }

 private:
  Architecture architecture_;
  std::map<std::string, at::Tensor> parameters_;
  Weights weights_;
  Pass pass_;
};

class NativeModel : public Model {
 public:
  NativeModel(Architecture architecture, std::function<Weights(nn::Device)> weights)
      : architecture_(std::move(architecture)), weights_(std::move(weights)) {
    facts_ = {"native", architecture_.input, architecture_.transformer.width, {}, true};
    for (int index = 0; index <= architecture_.transformer.blocks; ++index)
      facts_.layers.push_back({index});
    facts_.layers.push_back(Layer::final());
  }

  [[nodiscard]] const ModelFacts& facts() const override { return facts_; }

  [[nodiscard]] std::unique_ptr<Encoder> load(const Pass& pass, nn::Device device) const override {
    return std::make_unique<NativeEncoder>(architecture_, weights_(device), pass);
  }

  [[nodiscard]] std::unique_ptr<TunableBlocks> tune(const Pass& pass,
                                                    nn::Device device) const override {
    return std::make_unique<NativeBlocks>(architecture_, weights_(device), pass);
  }

 private:
  Architecture architecture_;
  std::function<Weights(nn::Device)> weights_;
  ModelFacts facts_;
};

}  // namespace

std::unique_ptr<Model> open_native_model(const ModelFiles& files) {
  Architecture architecture = read_architecture(files);
  const auto weights = [paths = files.weights, anchor = architecture.anchor](nn::Device device) {
    return Weights(paths, anchor, device);
  };
  // A damaged file is refused now, before any audio is read.
  if (!files.weights.empty()) weights({});
  return std::make_unique<NativeModel>(std::move(architecture), weights);
}

std::unique_ptr<Model> random_model(const Json& config) {
  const ConfigReader reader(config, "the config");
  return std::make_unique<NativeModel>(family_of(reader)(reader, reader),
                                       [](nn::Device device) { return Weights(device); });
}

}  // namespace mgc
