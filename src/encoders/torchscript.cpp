#include "encoders/torchscript.h"

#include <caffe2/serialize/inline_container.h>
#include <torch/csrc/jit/passes/dead_code_elimination.h>
#include <torch/csrc/jit/passes/inliner.h>
#include <torch/csrc/jit/python/update_graph_executor_opt.h>
#include <torch/csrc/jit/runtime/graph_executor.h>
#include <torch/csrc/jit/serialization/import.h>

#include <algorithm>
#include <mutex>

#include "encoders/config_reader.h"
#include "mgc/core/text.h"
#include "mgc/nn/tensors.h"
#include "mgc/nn/whole_machine.h"

namespace mgc {
namespace {

constexpr int contract_format = 1;

ModelFacts read_contract(const fs::path& path) {
  const std::string record = "extra/mgc.json";
  std::string text;
  try {
    caffe2::serialize::PyTorchStreamReader reader(path.string());
    if (reader.hasRecord(record) && reader.getRecordSize(record) < 1'000'000) {
      const auto [data, size] = reader.getRecord(record);
      text.assign(static_cast<const char*>(data.get()), size);
    }
  } catch (const c10::Error&) {
    throw InputError("{} is not a TorchScript file, or is cut short.", path.string());
  }
  if (text.empty()) {
    throw InputError(
        "{} holds no mgc.json to say how it takes audio. Export it with "
        "scripts/export_torchscript.py, or see docs/models.md.",
        path.string());
  }
  const std::string source = "mgc.json in " + path.string();
  const Json json = parse_json(text, source);
  const ConfigReader contract(json, source);
  require_format(static_cast<int>(contract.count("format", {})), contract_format, source);
  ModelFacts facts{"torchscript", read_input_format(json, source)};
  for (const Json& name : contract.get<Json::array_t>("layers")) {
    facts.layers.push_back(Layer::parse(name.is_string() ? name.get<std::string>() : name.dump()));
  }
  if (facts.layers.empty() || std::adjacent_find(facts.layers.begin(), facts.layers.end(),
                                                 std::greater_equal()) != facts.layers.end()) {
    throw InputError("{} must list its layers in ascending order, with final last.", source);
  }
  facts.depth = static_cast<int>(contract.count("depth", 0, 65'535, 0));
  const std::vector<int64_t> widths =
      contract.get<Json>("width").is_array()
          ? contract.counts("width", {}, 65'536)
          : std::vector(facts.layers.size(), contract.count("width", {}));
  if (widths.size() != facts.layers.size())
    throw InputError("{} must give one width, or one for each layer.", source);
  const auto& spectrogram = facts.input.spectrogram;
  for (const int64_t width : widths)
    facts.shapes.push_back(spectrogram ? LayerShape{width, {}, spectrogram->tokens()}
                                       : LayerShape{width, facts.input.framing});
  return facts;
}

// Points the outputs that nobody wants at one that is wanted. What only they needed, such as all
// deeper blocks, is then dead code.
void prune(torch::jit::Graph& graph, const std::vector<size_t>& wanted) {
  torch::jit::Inline(graph);
  torch::jit::Node* result = graph.outputs()[0]->node();
  if (result->kind() != c10::prim::TupleConstruct || result->inputs().size() <= wanted.back())
    return;
  for (size_t output = 0; output < result->inputs().size(); ++output) {
    if (!std::binary_search(wanted.begin(), wanted.end(), output))
      result->replaceInput(output, result->input(wanted[0]));
  }
  torch::jit::EliminateDeadCode(graph.block());
}

// TorchScript's errors end with their cause, after a long trace.
std::string last_line(const std::exception& error) {
  const auto* own = dynamic_cast<const c10::Error*>(&error);
  return split(trim(own != nullptr ? own->what_without_backtrace() : error.what()), '\n').back();
}

class TorchScriptEncoder : public Encoder {
 public:
  TorchScriptEncoder(const fs::path& path, const ModelFacts& facts, const Pass& pass,
                     at::Device device)
      : name_(path), facts_(facts), device_(device) {
    for (const Layer layer : pass.layers) {
      outputs_.push_back(static_cast<size_t>(
          std::find(facts.layers.begin(), facts.layers.end(), layer) - facts.layers.begin()));
    }
    try {
      module_ = torch::jit::load(name_, device);
      module_.eval();
      prune(*module_.get_method("forward").graph(), outputs_);
    } catch (const std::exception& error) {
      throw InputError("{} cannot be loaded: {}", name_, last_line(error));
    }
  }

  void encode(const std::vector<at::Tensor>& windows, const Emit& emit) const override {
    const std::vector<c10::IValue> states = forward(windows.at(0).unsqueeze(0).to(device_));
    if (states.size() != facts_.layers.size()) {
      throw InputError("{} returns {}, and its mgc.json lists {}.", name_,
                       count_of(states.size(), "output"), count_of(facts_.layers.size(), "layer"));
    }
    for (const size_t output : outputs_) {
      const at::Tensor state =
          states[output].isTensor() ? states[output].toTensor() : at::empty({0});
      if (state.dim() != 3 || state.size(0) != 1 || state.size(1) == 0 ||
          state.size(2) != facts_.shapes[output].width) {
        throw InputError("{} returns the shape {} for layer {}; it must be [1, segments, {}].",
                         name_, format_shape(state.sizes().vec()), facts_.layers[output].name(),
                         facts_.shapes[output].width);
      }
      emit(facts_.layers[output], {state[0].to(at::kFloat)});
    }
  }

 private:
  std::vector<c10::IValue> forward(const at::Tensor& batch) const {
    // One window at a time, on all threads: a graph's activations can take a gigabyte.
    const std::lock_guard lock(mutex_);
    const auto threads = device_.is_cpu() ? std::make_unique<nn::AllThreads>() : nullptr;
    const c10::InferenceMode inference;
    // The optimiser would compile anew for each length, and make a track's bits depend on its turn.
    const torch::jit::GraphOptimizerEnabledGuard unoptimised(false);
    c10::IValue result;
    try {
      result = module_.get_method("forward")({batch});
    } catch (const std::exception& error) {
      throw std::runtime_error(fmt::format("{} failed on an input of shape {}: {}", name_,
                                           format_shape(batch.sizes().vec()), last_line(error)));
    }
    if (result.isTuple()) return result.toTupleRef().elements().vec();
    return result.isList() ? result.toListRef().vec() : std::vector{result};
  }

  std::string name_;
  ModelFacts facts_;
  at::Device device_;
  std::vector<size_t> outputs_;
  torch::jit::Module module_;
  mutable std::mutex mutex_;
};

class TorchScriptModel : public Model {
 public:
  explicit TorchScriptModel(const fs::path& path) : path_(path), facts_(read_contract(path)) {}

  [[nodiscard]] const ModelFacts& facts() const override { return facts_; }

  [[nodiscard]] std::unique_ptr<Encoder> load(const Pass& pass, nn::Device device) const override {
    return std::make_unique<TorchScriptEncoder>(path_, facts_, pass, nn::torch_device(device));
  }

 private:
  fs::path path_;
  ModelFacts facts_;
};

}  // namespace

std::unique_ptr<Model> open_torchscript_model(const fs::path& path) {
  return std::make_unique<TorchScriptModel>(path);
}

}  // namespace mgc
