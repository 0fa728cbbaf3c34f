#include "mgc/encoders/plugin.h"

#include <fmt/ranges.h>

#include "mgc/core/random.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

std::map<std::string, std::shared_ptr<Plugin>> plugins_in_scope;

std::string describe_layers(const std::map<Layer, int64_t>& widths) {
  std::vector<std::string> parts;
  for (const auto& [layer, width] : widths)
    parts.push_back(fmt::format("layer {} of width {}", layer.name(), width));
  return fmt::format("{}", fmt::join(parts, ", "));
}

class PluginEncoder : public Encoder {
 public:
  PluginEncoder(std::shared_ptr<Plugin> plugin, std::vector<Layer> wanted, at::Device device)
      : plugin_(std::move(plugin)), wanted_(std::move(wanted)), device_(device) {}

  void encode(const std::vector<at::Tensor>& windows, const Emit& emit) const override {
    const std::map<Layer, Plugin::Frames> layers = plugin_->encode(nn::values_of(windows.at(0)));
    for (const Layer layer : wanted_) {
      const Plugin::Frames& frames = layers.at(layer);
      emit(
          layer,
          {nn::view_of(frames.values, frames.width).to(device_, at::kFloat, false, /*copy=*/true)});
    }
  }

 private:
  std::shared_ptr<Plugin> plugin_;
  std::vector<Layer> wanted_;
  at::Device device_;
};

class PluginModel : public Model {
 public:
  explicit PluginModel(std::shared_ptr<Plugin> plugin) : plugin_(std::move(plugin)) {}

  [[nodiscard]] const ModelFacts& facts() const override { return plugin_->facts(); }

  [[nodiscard]] std::unique_ptr<Encoder> load(const Pass& pass, nn::Device device) const override {
    return std::make_unique<PluginEncoder>(plugin_, pass.layers, nn::torch_device(device));
  }

 private:
  std::shared_ptr<Plugin> plugin_;
};

}  // namespace

Plugin::Plugin(std::string name, std::string version, int sample_rate, double window,
               Function function)
    : name(std::move(name)), version(std::move(version)), function_(std::move(function)) {
  // A track needs 25 ms, as it does for wav2vec2.
  Json format{{"sample_rate", sample_rate},
              {"normalize", false},
              {"frame_length", 1},
              {"frame_hop", 1},
              {"least_samples", sample_rate / 40}};
  if (window != 0) format["window_samples"] = std::llround(window * sample_rate);
  facts_ = {plugin_backend, read_input_format(format, "the plug-in " + this->name)};
}

const ModelFacts& Plugin::facts() const {
  const std::lock_guard lock(mutex_);
  if (facts_.layers.empty()) try_out();
  return facts_;
}

void Plugin::try_out() const try {
  const InputFormat& input = facts_.input;
  std::vector<float> noise(input.window > 0 ? input.window : int64_t{5} * input.sample_rate);
  Random(0, "plug-in").fill_normal(noise);
  for (float& sample : noise) sample /= 10;
  for (const auto& [layer, frames] : function_(noise)) {
    // The hop is an estimate, for the check of disk space.
    const int64_t hop = std::ssize(noise) * frames.width / std::ssize(frames.values);
    facts_.layers.push_back(layer);
    facts_.shapes.push_back({frames.width, Framing{1, std::max<int64_t>(hop, 1)}});
    if (layer != Layer::final()) facts_.depth = layer.index;
  }
} catch (const ModelFault& fault) {
  throw InputError("{} failed on the noise that mgc tries it with: {}", name, fault.what());
}

std::map<Layer, Plugin::Frames> Plugin::encode(std::span<const float> samples) const {
  const std::lock_guard lock(mutex_);
  std::map<Layer, Frames> layers = function_(samples);
  std::map<Layer, int64_t> given;
  std::map<Layer, int64_t> expected;
  for (const auto& [layer, frames] : layers) given[layer] = frames.width;
  for (const Layer layer : facts_.layers) expected[layer] = facts_.shape_of(layer).width;
  if (given != expected)
    throw ModelFault("it returned {}, and at first {}.", describe_layers(given),
                     describe_layers(expected));
  return layers;
}

PluginScope::PluginScope(const std::vector<std::shared_ptr<Plugin>>& plugins) {
  std::map<std::string, std::shared_ptr<Plugin>> own;
  for (const std::shared_ptr<Plugin>& plugin : plugins) {
    if (own.try_emplace(plugin->name, plugin).first->second != plugin)
      throw InputError("two plug-ins have the name {}.", plugin->name);
  }
  outer_ = std::exchange(plugins_in_scope, own);
}

PluginScope::~PluginScope() {
  plugins_in_scope = std::move(outer_);
}

std::shared_ptr<Plugin> find_plugin(const std::string& name) {
  const auto found = plugins_in_scope.find(name);
  return found == plugins_in_scope.end() ? nullptr : found->second;
}

std::unique_ptr<Model> open_plugin_model(std::shared_ptr<Plugin> plugin) {
  return std::make_unique<PluginModel>(std::move(plugin));
}

}  // namespace mgc
