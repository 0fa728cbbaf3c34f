#include "classifiers/network.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include "mgc/nn/tensors.h"

namespace mgc {

Batch::Tracks Batch::whole_tracks() const {
  Tracks tracks;
  for (const int64_t first : rows_) {
    const int64_t end = *std::ranges::upper_bound(reader_.features().offsets, first);
    tracks.lengths.push_back(end - first);
    for (int64_t row = first; row < end; ++row) tracks.rows.push_back(row);
  }
  return tracks;
}

at::Tensor Batch::map(const std::function<at::Tensor(const Batch&)>& function) const {
  constexpr size_t piece = 8192;
  // The backward pass needs every piece, so in training there is nothing to save.
  if (rows_.size() <= piece || at::GradMode::is_enabled()) return function(*this);
  at::Tensor whole;
  for (size_t begin = 0; begin < rows_.size(); begin += piece) {
    const at::Tensor part =
        function(with_rows(rows_.subspan(begin, std::min(piece, rows_.size() - begin))));
    if (begin == 0) whole = part.new_empty({std::ssize(rows_), part.size(1)});
    whole.narrow(0, static_cast<int64_t>(begin), part.size(0)).copy_(part);
  }
  return whole;
}

at::Tensor draw_parameter(at::IntArrayRef sizes, double bound, nn::Device device, Random& random) {
  const at::Tensor tensor = at::empty(sizes, at::kFloat);
  std::generate_n(tensor.mutable_data_ptr<float>(), tensor.numel(),
                  [&] { return random.uniform(-bound, bound); });
  return tensor.to(nn::torch_device(device)).requires_grad_();
}

nn::DenseOptions relu_and_dropout(double dropout, Random* training) {
  if (training == nullptr) return {.relu = true};
  return {.relu = true, .dropout = dropout, .seed = static_cast<uint32_t>(training->next())};
}

Dense Network::add_dense(const std::string& name, int64_t inputs, int64_t outputs,
                         nn::Device device, Random& random, std::optional<double> bound) {
  if (!bound) bound = 1 / std::sqrt(static_cast<double>(inputs));
  Dense dense{draw_parameter({inputs, outputs}, *bound, device, random),
              draw_parameter({outputs}, *bound, device, random)};
  parameters_.add(name + ".weight", dense.weight, dense.weight.detach().t());
  parameters_.add(name + ".bias", dense.bias);
  return dense;
}

}  // namespace mgc
