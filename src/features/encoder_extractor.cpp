#include <ATen/ATen.h>

#include <numeric>

#include "features/encoder_input.h"
#include "features/extractors.h"
#include "features/track_reader.h"
#include "mgc/audio/resampler.h"
#include "mgc/core/memory.h"
#include "mgc/core/parallel.h"
#include "mgc/encoders/encoder.h"
#include "mgc/io/safetensors.h"
#include "mgc/nn/batch_limit.h"
#include "mgc/nn/gpu.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

// Raise this with any change that alters the values by more than rounding.
constexpr int implementation = 1;
// With more threads than this, the others help inside each track, and memory stays bounded.
constexpr int native_tracks_at_once = 8;
// Some batches are decoded or written while the others keep the GPU busy.
constexpr int batches_at_once = 6;
constexpr int tracks_in_batch = 8;

class EncoderExtractor : public Extractor {
 public:
  EncoderExtractor(const ModelFiles& files, const FeatureSettings& settings, nn::Device device)
      : model_(open_model(files)),
        input_(model_->facts(), settings),
        device_(device),
        resampling_{model_->facts().input.sample_rate,
                    filters_by_name().at(resolve_resampler(settings))} {
    const ModelFacts& model = model_->facts();
    facts_.model = files.name;
    facts_.revision = files.revision;
    if (files.revision.empty() && !files.plugin)
      facts_.location = fs::absolute(files.name).lexically_normal();
    facts_.has_weights = files.plugin || !files.weights.empty();
    facts_.sample_rate = model.input.sample_rate;
    facts_.least_samples = model.input.shortest();
    facts_.width = model.shapes.back().width;
    for (const Layer layer : model.layers) {
      if (const int64_t width = model.shape_of(layer).width; width != facts_.width)
        facts_.other_widths[layer.name()] = width;
    }
    facts_.is_in_order = model.shapes[0].framing.has_value();
    facts_.half = device.precision == nn::Precision::fast;
    facts_.layers = model.layers;
    facts_.depth = model.depth;
    facts_.resumable = model.resumable;
    facts_.has_spectrogram = model.input.spectrogram.has_value();
    facts_.state_exceeds_segments = input_.drops_tokens();
    facts_.recipe = {{"backend", model.backend},
                     {"checkpoint", hash_model(files)},
                     {"implementation", implementation},
                     {"preprocessing", input_.recipe()},
                     {"precision", nn::name_of(device.precision)},
                     {"resampler", recipe_name(resampling_.filter)}};
    // Tracks go in order of genre, so a layer of mixed rounding would hint at their labels.
    if (facts_.half) facts_.recipe["arithmetic"] = nn::lowest_precision(device);
    if (model.backend != "native") return;
    const bool batches = nn::takes_batches(nn::torch_device(device));
    facts_.calls_at_once = batches ? batches_at_once : native_tracks_at_once;
    facts_.tracks_in_batch = batches ? tracks_in_batch : 1;
  }

  [[nodiscard]] int64_t count_segments(const Source& source, Layer layer) const override {
    int64_t segments = 0;
    for (const Window& window : windows(source)) segments += input_.count_segments(window, layer);
    return segments;
  }

  [[nodiscard]] int64_t count_state_rows(const Source& source) const override {
    int64_t rows = 0;
    for (const Window& window : windows(source)) rows += input_.count_state_rows(window);
    return rows;
  }

  void load(const Pass& pass) override {
    if (encoder_ && pass == pass_) return;
    unload();
    encoder_ = model_->load(pass, device_);
    nn::wait_for(device_);
    release_freed_memory();  // the weights as they were before packing
    pass_ = pass;
  }

  void unload() override { encoder_.reset(); }

  void extract(const Source& source, const Sink& sink) const override {
    extract_batch({&source, 1}, {&sink, 1});
  }

  void extract_batch(std::span<const Source> sources, std::span<const Sink> sinks) const override {
    const nn::OwnStream stream(device_);
    std::vector<Feed> feeds;
    std::vector<std::vector<Window>> cuts;
    for (const Source& source : sources) {
      feeds.push_back(source.stored ? feed_state(*source.stored) : feed_audio(source));
      cuts.push_back(windows(source));
    }
    std::vector<size_t> tracks(sources.size());
    std::iota(tracks.begin(), tracks.end(), 0);
    for (size_t turn = 0; !tracks.empty();) {
      std::vector<at::Tensor> inputs(tracks.size());
      parallel_for(std::ssize(inputs),
                   [&](int64_t at) { inputs[at] = feeds[tracks[at]](cuts[tracks[at]][turn]); });
      try {
        encode(inputs, [&](int64_t at, Layer layer, const at::Tensor& tokens) {
          sinks[tracks[at]](
              {layer, input_.segments(tokens, cuts[tracks[at]][turn], layer), tokens});
        });
      } catch (const ModelFault& fault) {  // of a model that takes one track at a time
        throw InputError("{} failed on {}: {}", facts_.model, sources[0].track.source.string(),
                         fault.what());
      }
      ++turn;
      std::erase_if(tracks, [&](size_t track) { return cuts[track].size() == turn; });
    }
  }

 private:
  /// Gives the encoder's input for each window of a track in turn.
  using Feed = std::function<at::Tensor(const Window&)>;
  /// Takes the state of one input.
  using Take = std::function<void(int64_t input, Layer, const at::Tensor&)>;

  [[nodiscard]] std::vector<Window> windows(const Source& source) const {
    return input_.windows(length_of(source));
  }

  [[nodiscard]] Feed feed_audio(const Source& source) const {
    return [this, &source, reader = std::make_shared<TrackReader>(source, resampling_),
            last = windows(source).back().end](const Window& window) {
      std::vector<float> samples = reader->read(window);
      if (window.end == last) reader->require_unchanged();
      return input_.prepare(samples, window, source);
    };
  }

  [[nodiscard]] Feed feed_state(const fs::path& stored) const {
    return [this, file = std::make_shared<SafetensorsFile>(stored),
            offset = uint64_t{0}](const Window& window) mutable {
      const TensorRecord& record = file->at(features_tensor);
      const at::Tensor state =
          at::empty({input_.count_state_rows(window), facts_.width},
                    record.type == ElementType::float16 ? at::kHalf : at::kFloat);
      file->read(record, offset,
                 {static_cast<std::byte*>(state.mutable_data_ptr()), state.nbytes()});
      offset += state.nbytes();
      return state.to(at::kFloat);
    };
  }

  void encode(const std::vector<at::Tensor>& inputs, const Take& take) const {
    if (facts_.tracks_in_batch == 1) return encode(inputs, 0, 1, take);
    // Nothing is passed on until the batch is known to fit.
    std::vector<std::map<Layer, at::Tensor>> held(inputs.size());
    const Take hold = [&](int64_t track, Layer layer, const at::Tensor& state) {
      held[track][layer] = state;
    };
    limit_.run(std::ssize(inputs),
               [&](int64_t begin, int64_t end) { encode(inputs, begin, end, hold); });
    for (int64_t track = 0; track < std::ssize(held); ++track) {
      for (const auto& [layer, state] : held[track]) take(track, layer, state);
    }
  }

  void encode(const std::vector<at::Tensor>& inputs, int64_t begin, int64_t end,
              const Take& take) const {
    encoder_->encode({inputs.begin() + begin, inputs.begin() + end},
                     [&](Layer layer, const std::vector<at::Tensor>& states) {
                       // A state that a pass can go on from is rounded already.
                       const bool rounds =
                           facts_.half && (!facts_.resumable || layer == Layer::final());
                       for (int64_t track = begin; const at::Tensor& state : states)
                         take(track++, layer, rounds ? nn::round_to_half(state) : state);
                     });
  }

  std::unique_ptr<Model> model_;
  EncoderInput input_;
  nn::Device device_;
  Resampling resampling_;
  std::unique_ptr<Encoder> encoder_;
  Pass pass_;
  mutable nn::BatchLimit limit_{tracks_in_batch};
};

}  // namespace

std::unique_ptr<Extractor> make_encoder_extractor(const FeatureSettings& settings,
                                                  nn::Device device, Download download) {
  if (settings.clip > 0)
    throw InputError("--clip is for --model handcrafted. The segments of {} are its frames.",
                     settings.model);
  return std::make_unique<EncoderExtractor>(locate_model(settings.model, download), settings,
                                            device);
}

}  // namespace mgc
