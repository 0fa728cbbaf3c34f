#include "mgc/selftest/selftest.h"

#include <ATen/ATen.h>

#include "mgc/classifiers/classifier.h"
#include "mgc/core/progress.h"
#include "mgc/core/random.h"
#include "mgc/encoders/encoder.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

using Report = std::function<void(const Trial&)>;
using Kind = FeatureForm::Kind;

std::vector<float> noise(int64_t count) {
  std::vector<float> values(static_cast<size_t>(count));
  Random(0, "selftest").fill_normal(values);
  return values;
}

// A NaN is kept, and so fails.
double worst_error(const std::vector<at::Tensor>& measured,
                   const std::vector<at::Tensor>& expected) {
  std::vector<at::Tensor> errors;
  for (const at::Tensor& wanted : expected)
    errors.push_back((measured.at(errors.size()) - wanted).norm() / wanted.norm());
  return at::stack(errors).max().item<double>();
}

// A block or two of the real widths, since libraries choose their kernels by shape.
std::vector<std::pair<std::string, Json>> encoder_configs() {
  const auto config = [](const char* type, bool large) {
    Json all{{"model_type", type}, {"num_hidden_layers", 2}};
    if (!large) return all;
    all.update({{"hidden_size", 1024},
                {"intermediate_size", 4096},
                {"num_attention_heads", 16},
                {"feat_extract_norm", "layer"},
                {"conv_bias", true},
                {"do_stable_layer_norm", true}});
    return all;
  };
  return {
      {"wav2vec2 base", config("wav2vec2", false)},
      {"HuBERT large", config("hubert", true)},
      {"WavLM base", config("wavlm", false)},
      {"WavLM large", config("wavlm", true)},
      {"AST", config("audio-spectrogram-transformer", false)},
      {"Whisper", {{"model_type", "whisper"}, {"encoder_layers", 2}}},
      {"MuQ",
       Json::parse(R"({"encoder_depth": 1, "conv_dim": 256, "w2v2_config": {"hidden_act": "swish"},
                                  "stat": {"melspec_2048_mean": 7, "melspec_2048_std": 18}})")},
      {"MERT-v2",
       {{"model_type", "mert2"}, {"num_hidden_layers", 1}, {"subsampling_depths", {1, 1, 1}}}},
      {"CLAP", {{"model_type", "clap"}, {"depths", {2, 2, 1, 1}}}}};
}

void try_encoder(const std::string& name, const Model& model, nn::Device device,
                 const Report& report) {
  constexpr int64_t windows = 2;
  const InputFormat& format = model.facts().input;
  const auto& spectrogram = format.spectrogram;
  const int64_t samples = spectrogram ? spectrogram->window_frames * format.framing.hop
                                      : int64_t{5} * format.sample_rate;
  const int64_t size = spectrogram ? spectrogram->window_frames * spectrogram->mel_bins : samples;
  const std::vector<float> values = noise(windows * size);
  at::Tensor inputs = nn::view_of(values, size);
  if (spectrogram) inputs = inputs.unflatten(1, {-1, spectrogram->mel_bins});
  std::vector<at::Tensor> batch = inputs.unbind();
  if (!spectrogram) batch[0] = batch[0].slice(0, 700);  // as tracks differ in length
  const auto encode = [&](const Encoder& encoder) {
    std::vector<at::Tensor> layers;
    encoder.encode(batch,
                   [&](Layer, const auto& states) { layers.push_back(at::cat(states).cpu()); });
    return layers;
  };
  const Pass pass{model.facts().layers};
  const std::vector expected = encode(*model.load(pass, {}));
  // The second limit is a cosine of 0.995.
  for (const auto& [precision, limit] : {std::pair{"exact", 1e-4}, {"fast", 0.1}}) {
    device.precision = nn::precision_named(precision);
    const std::unique_ptr<Encoder> encoder = model.load(pass, device);
    const double error = worst_error(encode(*encoder), expected);
    const Stopwatch warm;
    encode(*encoder);
    const double audio = static_cast<double>(windows * samples) / format.sample_rate;
    report({name, precision, error, limit, audio / warm.seconds(), "s of audio"});
  }
}

struct HeadCase {
  const char* name;
  /// Of a track.
  MatrixSize size;
  int batch_size;
  Kind kind = Kind::embeddings;
  bool has_fast = false;
};

// Three classes that differ in their means, and two parts. A clip's track lasts a second.
SegmentMatrix features_for(const HeadCase& own, const Head& head, int64_t tracks) {
  const auto [rows, width] = own.size;
  std::vector<float> values = noise(tracks * rows * width);
  for (int64_t at = 0; at < std::ssize(values); ++at)
    values[at] += at / (rows * width) % 3 == at % width % 3 ? 0.1F : 0;
  SegmentMatrix features = matrix_of_rows(std::move(values), tracks * rows);
  features.offsets.resize(tracks + 1);
  for (int64_t& offset : features.offsets) offset *= rows;
  features.whole_tracks = head.input.whole_tracks;
  features.form = {own.kind, static_cast<double>(rows), {{"a", width / 2}, {"b", width / 2}}};
  if (head.input.clips) features.window = {rows, rows};
  return features;
}

void try_head(const HeadCase& own, nn::Device device, const Report& report) {
  constexpr int tracks = 12;
  constexpr int epochs = 2;
  HeadSettings settings{.name = own.name};
  settings.epochs = epochs;
  settings.batch_size = own.batch_size;
  settings.dropout = 0;  // whose masks may depend on the device
  const Head head = find_head(settings);
  const SegmentMatrix features = features_for(own, head, tracks);
  TrainingTask task{.classes = 3};
  for (int track = 0; track < 9; ++track)
    (track < 6 ? task.train : task.validation).push_back({static_cast<size_t>(track), {track % 3}});
  // Logits, since a head that has barely learnt gives nearly the same probabilities whatever it
  // computes.
  const auto train_and_test = [&](nn::Device where) {
    const std::unique_ptr<Classifier> classifier = head.make(where);
    classifier->fit(features, task);
    const std::vector<float> probabilities = classifier->predict(features, {9, 10, 11}, false);
    const at::Tensor scores = nn::view_of(probabilities, task.classes).log();
    return std::vector{scores - scores.mean(1, /*keepdim=*/true)};
  };
  const std::vector expected = train_and_test({});
  // Adam magnifies the rounding of small gradients.
  for (const auto& [precision, limit] : {std::pair{"exact", 0.02}, {"fast", 0.1}}) {
    device.precision = nn::precision_named(precision);
    if (device.precision == nn::Precision::fast && !own.has_fast) continue;
    const double error = worst_error(train_and_test(device), expected);
    const Stopwatch warm;
    train_and_test(device);
    const auto segments = static_cast<double>(epochs * task.train.size() * features.segments(0));
    report({own.name, precision, error, limit, segments / warm.seconds(), "segments"});
  }
}

}  // namespace

void run_selftest(nn::Device device, const Report& report) {
  for (const auto& [name, config] : encoder_configs())
    try_encoder(name, *random_model(config), device, report);
  for (const HeadCase& head : std::initializer_list<HeadCase>{
           {"mlp", {600, 768}, 1500, Kind::embeddings, true},
           {"paper-mlp", {600, 1024}, 1500, Kind::embeddings, true},
           {"logreg:c=0.01", {100, 64}, 1},
           {"layer-sum", {100, 64}, 200},
           {"stats-pool", {100, 64}, 3},
           {"attentive-pool", {100, 64}, 3},
           {"cross-attention", {100, 64}, 3},
           {"poonia-cnn:clip=1", {64, 64}, 3, Kind::spectrogram},
           {"hassan-crnn:clip=1", {64, 64}, 3, Kind::spectrogram},
           {"hassan-transformer:clip=1", {64, 64}, 3, Kind::spectrogram},
           {"indrnn:clip=1", {64, 64}, 3, Kind::spectrogram},
           {"dieleman-cnn:clip=1", {48'000, 1}, 3, Kind::waveform}})
    try_head(head, device, report);
}

}  // namespace mgc
