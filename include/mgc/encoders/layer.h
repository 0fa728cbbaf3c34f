#pragma once

#include <compare>
#include <limits>
#include <string>
#include <vector>

namespace mgc {

/// Layer N is the output of transformer block N, before any final norm; 0 is the transformer's
/// input; `final` is the model's own output.
struct Layer {
  int index = 0;

  static constexpr Layer final() { return {std::numeric_limits<int>::max()}; }
  /// From "2" or "final".
  static Layer parse(std::string_view name);
  [[nodiscard]] std::string name() const;

  auto operator<=>(const Layer&) const = default;  // NOLINT(modernize-use-nullptr)
};

std::vector<std::string> layer_names(const std::vector<Layer>& layers);

/// The layers that a list such as "2,5,final", "0-4" or "all" picks from `available`, ascending.
/// `owner` names the model or the store in errors.
std::vector<Layer> select_layers(std::string_view list, const std::vector<Layer>& available,
                                 const std::string& owner);

}  // namespace mgc
