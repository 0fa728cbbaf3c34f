#include "mgc/encoders/layer.h"

#include <algorithm>
#include <set>

#include "mgc/core/error.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

// "0-12, final"
std::string describe(const std::vector<Layer>& layers) {
  std::vector<std::string> runs;
  for (size_t first = 0, last = 0; first < layers.size(); first = ++last) {
    while (last + 1 < layers.size() && layers[last + 1].index - 1 == layers[last].index) ++last;
    const std::string from = layers[first].name();
    runs.push_back(last > first ? fmt::format("{}-{}", from, layers[last].name()) : from);
  }
  return list_some(runs, runs.size());
}

}  // namespace

Layer Layer::parse(std::string_view name) {
  if (lower(trim(name)) == "final") return final();
  const auto index = parse_number<uint16_t>(trim(name));
  if (!index)
    throw InputError("\"{}\" is not a layer. Use a list such as 2,5,final or 0-4, or all.", name);
  return {*index};
}

std::string Layer::name() const {
  return *this == final() ? "final" : std::to_string(index);
}

std::vector<std::string> layer_names(const std::vector<Layer>& layers) {
  std::vector<std::string> names(layers.size());
  std::transform(layers.begin(), layers.end(), names.begin(),
                 [](Layer layer) { return layer.name(); });
  return names;
}

std::vector<Layer> select_layers(std::string_view list, const std::vector<Layer>& available,
                                 const std::string& owner) {
  if (lower(trim(list)) == "all") return available;
  std::set<Layer> chosen;
  for (const std::string& item : split(list, ',')) {
    const auto find = [&](std::string_view name) {
      const Layer layer = Layer::parse(name);
      const auto found = std::find(available.begin(), available.end(), layer);
      if (found == available.end()) {
        throw InputError("{} has no layer {}. Its layers are {}.", owner, layer.name(),
                         describe(available));
      }
      return found;
    };
    const size_t dash = item.find('-', 1);
    const auto first = find(item.substr(0, dash));
    const auto last = dash == std::string::npos ? first : find(item.substr(dash + 1));
    if (last < first) throw InputError("the layer range {} runs backwards.", item);
    chosen.insert(first, last + 1);
  }
  return {chosen.begin(), chosen.end()};
}

}  // namespace mgc
