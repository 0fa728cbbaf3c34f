#include "mgc/encoders/layer.h"

#include <fmt/ranges.h>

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

struct LayerRange {
  Layer first;
  Layer last;
};

bool means_all(std::string_view list) {
  return lower(trim(list)) == "all" || lower(trim(list)) == "all+";
}

// Without any `all`.
std::vector<LayerRange> parse_ranges(std::string_view list) {
  std::vector<LayerRange> ranges;
  std::vector<std::string> items;
  for (const std::string& item : split(list, ',')) {
    if (means_all(item)) continue;
    const std::vector<std::string> joined = split_list(item, '+');
    items.insert(items.end(), joined.begin(), joined.end());
    if (joined.empty()) items.push_back(item);
  }
  for (const std::string& item : items) {
    const size_t dash = item.find('-', 1);
    const Layer first = Layer::parse(item.substr(0, dash));
    const Layer last = dash == std::string::npos ? first : Layer::parse(item.substr(dash + 1));
    if (last < first) throw InputError("the layer range {} runs backwards.", item);
    ranges.push_back({first, last});
  }
  return ranges;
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

int depth_of(Layer layer, const std::vector<Layer>& available) {
  if (layer != Layer::final()) return layer.index;
  const auto end = std::ranges::find(available, layer);
  return end == available.begin() ? 0 : std::prev(end)->index;
}

std::optional<int> paper_number(Layer layer, const std::vector<Layer>& available) {
  const int blocks = depth_of(Layer::final(), available);
  if (std::ssize(available) != blocks + 2) return std::nullopt;  // an export of some layers only
  if (layer == Layer::final()) return blocks;
  return layer.index + 1 < blocks ? std::optional(layer.index + 1) : std::nullopt;
}

std::vector<std::string> layer_names(const std::vector<Layer>& layers) {
  std::vector<std::string> names(layers.size());
  std::transform(layers.begin(), layers.end(), names.begin(),
                 [](Layer layer) { return layer.name(); });
  return names;
}

std::vector<Layer> select_layers(std::string_view list, const std::vector<Layer>& available,
                                 const std::string& owner) {
  const auto find = [&](Layer layer) {
    const auto found = std::find(available.begin(), available.end(), layer);
    if (found == available.end()) {
      throw InputError("{} has no layer {}. Its layers are {}.", owner, layer.name(),
                       describe(available));
    }
    return found;
  };
  std::set<Layer> chosen;
  if (std::ranges::any_of(split(list, ','), means_all))
    chosen = {available.begin(), available.end()};
  for (const LayerRange& range : parse_ranges(list)) {
    const auto first = find(range.first);
    chosen.insert(first, find(range.last) + 1);
  }
  return {chosen.begin(), chosen.end()};
}

std::vector<std::vector<Layer>> select_layer_sets(std::string_view list,
                                                  const std::vector<Layer>& available,
                                                  const std::string& owner) {
  std::set<std::pair<bool, std::vector<Layer>>> sets;
  for (const std::string& item : split(list, ',')) {
    const std::vector<Layer> layers = select_layers(item, available, owner);
    if (item.contains('+')) {
      sets.emplace(layers.size() > 1, layers);
    } else {
      for (const Layer layer : layers) sets.emplace(false, std::vector{layer});
    }
  }
  std::vector<std::vector<Layer>> ordered;
  ordered.reserve(sets.size());
  for (const auto& [is_joint, layers] : sets) ordered.push_back(layers);
  return ordered;
}

std::string name_of(const std::vector<Layer>& set) {
  return fmt::format("{}", fmt::join(layer_names(set), "+"));
}

void require_layer_list(std::string_view list) {
  parse_ranges(list);
}

}  // namespace mgc
