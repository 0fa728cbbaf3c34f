// Each operation runs its CPU kernel on the devices' memory.

#include <ATen/ATen.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <c10/core/CPUAllocator.h>
#include <c10/util/ScopeExit.h>
#include <torch/library.h>

#include <cstring>
#include <set>

#include "stand_in.h"

namespace stand_in {
namespace {

at::Tensor wrap(c10::Storage storage, c10::DispatchKey key, const at::Tensor& like) {
  auto tensor = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), key, like.dtype());
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(like.sizes(), like.strides(),
                                                      like.storage_offset());
  return tensor;
}

/// It shares the tensor's memory.
at::Tensor on_host(const at::Tensor& tensor) {
  if (!tensor.defined() || tensor.is_cpu()) return tensor;
  c10::DataPtr data(other_side(tensor.storage().mutable_data()), c10::kCPU);
  return wrap({{}, tensor.storage().nbytes(), std::move(data), c10::GetCPUAllocator(), true},
              c10::DispatchKey::CPU, tensor);
}

at::Tensor copy_onto(c10::Device device, const at::Tensor& tensor, bool has_values = true) {
  if (!tensor.defined()) return tensor;
  const c10::DeviceGuard guard(device);
  const size_t bytes = tensor.storage().nbytes();
  c10::Storage storage({}, static_cast<int64_t>(bytes), c10::GetAllocator(device.type()), true);
  if (has_values && bytes > 0)
    std::memcpy(other_side(storage.mutable_data()), tensor.storage().data(), bytes);
  return wrap(std::move(storage), c10::DispatchKey::PrivateUse1, tensor);
}

/// With `change` applied to each tensor in it.
c10::IValue with_tensors(const c10::IValue& value,
                         const std::function<at::Tensor(const at::Tensor&)>& change) {
  if (value.isTensor()) return change(value.toTensor());
  if (!value.isList()) return value;
  const c10::impl::GenericList list = value.toList().copy();
  for (size_t index = 0; index < list.size(); ++index)
    list.set(index, with_tensors(list.get(index), change));
  return list;
}

bool is_written(const c10::Argument& argument) {
  return argument.alias_info() != nullptr && argument.alias_info()->isWrite();
}

/// Within what a card runs as one kernel, nothing is counted.
thread_local bool is_fused = false;

void count(at::TensorList touched) {
  if (is_fused) return;
  ++counts.operations;
  for (const at::Tensor& tensor : touched) {
    if (tensor.defined())  // an expanded one is smaller than it seems
      counts.bytes_touched +=
          static_cast<int64_t>(std::min(tensor.nbytes(), tensor.storage().nbytes()));
  }
}

void count_flops(const at::Tensor& factor, int64_t products) {
  if (!is_fused) (factor.element_size() == 2 ? counts.flops_16 : counts.flops_32) += 2 * products;
}

// Most processors multiply 16 bits very slowly. A card adds them up in float32 too.
bool is_product(const c10::FunctionSchema& schema) {
  static const std::set<std::string> names{"aten::_addmm_activation", "aten::addmm", "aten::bmm",
                                           "aten::convolution", "aten::mm"};
  return names.contains(schema.name()) && schema.overload_name().empty();
}

/// One call of an operation.
class Call {
 public:
  explicit Call(const c10::FunctionSchema& schema)
      : name_(schema.name()), widens_(is_product(schema)) {}

  c10::IValue take(const c10::IValue& value, const c10::Argument& argument) {
    if (value.isDevice()) {
      meet(value.toDevice());
      return c10::Device(c10::kCPU);
    }
    return with_tensors(value, [&](const at::Tensor& tensor) {
      if (!tensor.defined()) return tensor;
      // CUDA takes a number from the host, and copies indices by itself.
      const bool is_number = tensor.is_cpu() && tensor.dim() == 0 && !is_written(argument);
      const bool is_index = tensor.is_cpu() && value.isOptionalTensorList();
      if (is_index) ++counts.waits;
      if (!is_number && !is_index) meet(tensor.device());
      touched_.push_back(tensor);
      at::Tensor own = on_host(tensor);
      if (is_written(argument)) written_.emplace_back(own, tensor);
      if (widens_ && own.element_size() == 2) {
        narrow_ = own.scalar_type();
        return own.to(at::kFloat);
      }
      return own;
    });
  }

  /// An output may have been given another size.
  void update_written() const {
    for (const auto& [own, original] : written_) {
      c10::TensorImpl* impl = original.unsafeGetTensorImpl();
      if (own.storage().data() != other_side(original.storage().mutable_data()))
        impl->set_storage_keep_dtype(copy_onto(original.device(), own).storage());
      if (own.sizes() != original.sizes() || own.strides() != original.strides())
        impl->set_sizes_and_strides(own.sizes(), own.strides(), own.storage_offset());
    }
  }

  [[nodiscard]] at::Tensor give(const at::Tensor& result) {
    for (const auto& [own, original] : written_) {
      if (own.is_same(result)) return original;
    }
    return touched_.emplace_back(
        copy_onto(device_, narrow_ ? result.to(*narrow_) : result, !only_allocates()));
  }

  /// After `give`.
  void add_to_counts() {
    if (only_allocates()) return;
    if (name_ == "aten::index_select") touched_[0] = touched_.back();  // it reads no more than that
    count(touched_);
    if (name_.ends_with("mm") ||
        name_.ends_with("mm_activation")) {  // the factors follow a bias, if there is one
      const auto left = touched_.begin() + (name_.contains("add") ? 1 : 0);
      count_flops(*left, left->numel() * left[1].size(-1));
    }
    if (name_ == "aten::_fused_adam_") counts.write();
  }

 private:
  [[nodiscard]] bool only_allocates() const { return name_.starts_with("aten::empty"); }

  void meet(c10::Device device) {
    TORCH_CHECK(!has_device_ || device == device_, name_, " is given tensors on two devices, ",
                device_, " and ", device);
    device_ = device;
    has_device_ = true;
  }

  std::string name_;
  bool widens_;
  std::optional<at::ScalarType> narrow_;
  bool has_device_ = false;
  c10::Device device_ = c10::kCPU;
  std::vector<std::pair<at::Tensor, at::Tensor>> written_;
  std::vector<at::Tensor> touched_;
};

void run(const c10::OperatorHandle& operation, torch::jit::Stack* stack) {
  static const std::set<std::string> waiting{"aten::_local_scalar_dense", "aten::equal",
                                             "aten::masked_select", "aten::nonzero"};
  const c10::FunctionSchema& schema = operation.schema();
  const c10::DispatchKeySet cpu(c10::DispatchKey::CPU);
  const auto is_view = [](const c10::Argument& one) {
    return one.alias_info() && !is_written(one);
  };
  if (std::ranges::any_of(schema.returns(), is_view)) return operation.redispatchBoxed(cpu, stack);
  if (waiting.contains(schema.name())) ++counts.waits;
  Call call(schema);
  const size_t first = stack->size() - schema.arguments().size();
  for (size_t at = first; at < stack->size(); ++at)
    (*stack)[at] = call.take((*stack)[at], schema.arguments()[at - first]);
  operation.redispatchBoxed(cpu, stack);
  call.update_written();
  for (size_t at = first; at < stack->size(); ++at)
    (*stack)[at] = with_tensors((*stack)[at], [&](const auto& one) { return call.give(one); });
  call.add_to_counts();
}

at::Tensor copy(const at::Tensor& from, const at::Tensor& to, bool non_blocking) {
  count({from, to});
  if (from.is_cpu() || to.is_cpu()) {
    // The type changes on the host.
    const at::Tensor& there = from.is_cpu() ? to : from;
    (from.is_cpu() ? counts.bytes_up : counts.bytes_down) += there.numel() * there.element_size();
    const bool is_pinned = (from.is_cpu() ? from : to).storage().allocator() ==
                           at::detail::getPrivateUse1Hooks().getPinnedMemoryAllocator();
    if (!non_blocking || !is_pinned) ++counts.waits;
  }
  const at::Tensor source = from.is_conj() && !from.is_cpu() ? on_host(from).conj() : on_host(from);
  on_host(to).copy_(source);
  return to;
}

// Through the product that is widened.
at::Tensor& add_product(at::Tensor& sum, const at::Tensor& left, const at::Tensor& right,
                        const at::Scalar& beta, const at::Scalar& alpha) {
  on_host(sum).copy_(on_host(at::addmm(sum, left, right, beta, alpha)));
  return sum;
}

at::Tensor attention(const at::Tensor& query, const at::Tensor& key, const at::Tensor& value,
                     const std::optional<at::Tensor>& mask, double dropout, bool is_causal,
                     std::optional<double> scale, bool /*grouped*/) {
  count({query, key, value, mask.value_or(at::Tensor()), query});
  count_flops(query, 2 * query.numel() * key.size(-2));
  is_fused = true;
  const auto end = c10::make_scope_exit([] { is_fused = false; });
  return std::get<0>(at::_scaled_dot_product_attention_math(query, key, value, mask, dropout,
                                                            is_causal, {}, scale));
}

// These two have a kernel for CUDA and none for the CPU.

at::Tensor mm_into_type(const at::Tensor& left, const at::Tensor& right, at::ScalarType type) {
  return left.to(type).mm(right.to(type));
}

std::tuple<at::Tensor, at::Tensor> gru_cell(const at::Tensor& input_gates,
                                            const at::Tensor& hidden_gates, const at::Tensor& state,
                                            const std::optional<at::Tensor>& input_bias,
                                            const std::optional<at::Tensor>& hidden_bias) {
  const at::Tensor none = state.new_zeros({});
  const auto input = (input_gates + input_bias.value_or(none)).chunk(3, 1);
  const auto hidden = (hidden_gates + hidden_bias.value_or(none)).chunk(3, 1);
  const at::Tensor fresh = (input[2] + (input[0] + hidden[0]).sigmoid() * hidden[2]).tanh();
  return {fresh + (input[1] + hidden[1]).sigmoid() * (state - fresh), none};
}

}  // namespace

void register_operations() {
  using torch::Library;
  // They are never destroyed, since the dispatcher may be gone by then.
  static auto* const operations =
      new Library(Library::IMPL, "aten", c10::DispatchKey::PrivateUse1, __FILE__, __LINE__);
  static auto* const differentiable =
      new Library(Library::IMPL, "aten", c10::DispatchKey::AutogradPrivateUse1, __FILE__, __LINE__);
  c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    const std::optional<c10::OperatorHandle> found = dispatcher.findOp(name);
    const bool is_convolution =
        name.name == "aten::convolution" || name.name == "aten::convolution_backward";
    if (name.name.starts_with("aten::") && name.name != "aten::addmm_" && found &&
        (found->hasKernelForDispatchKey(c10::DispatchKey::CPU) || is_convolution)) {
      operations->impl(c10::toString(name).c_str(),
                       torch::CppFunction::makeFromBoxedFunction<run>());
    }
  }
  operations->impl("_copy_from", copy);
  operations->impl("addmm_", add_product);
  operations->impl("mm.dtype", mm_into_type);
  differentiable->impl("scaled_dot_product_attention", attention);
  operations->impl("scaled_dot_product_attention", attention);
  differentiable->impl("_thnn_fused_gru_cell", gru_cell);
}

}  // namespace stand_in
