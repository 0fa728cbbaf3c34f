#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "mgc/io/json.h"

namespace mgc {

/// Typed, bounded access to a model's settings, with errors that name the file and the key.
class ConfigReader {
 public:
  ConfigReader(Json json, std::string source)
      : json_(std::move(json)), source_(std::move(source)) {}

  [[nodiscard]] const std::string& source() const { return source_; }

  [[nodiscard]] bool has(const std::string& key) const { return json_.contains(key); }

  [[nodiscard]] ConfigReader section(const std::string& key) const {
    return {get<Json::object_t>(key), source_};
  }

  /// Without a `fallback`, the key is required.
  template <typename T>
  [[nodiscard]] T get(const std::string& key, std::optional<T> fallback = std::nullopt) const {
    const auto found = json_.find(key);
    if (found != json_.end() && !found->is_null()) {
      return interpret_json(key + " in " + source_, [&] { return found->template get<T>(); });
    }
    if (!fallback) throw InputError("{} lacks {}.", source_, key);
    return *fallback;
  }

  /// A whole number from `least` to `most`.
  [[nodiscard]] int64_t count(const std::string& key, std::optional<int64_t> fallback,
                              int64_t most = 65'536, int64_t least = 1) const {
    return bounded(key, get<double>(key, fallback), least, most);
  }

  /// A count of equal parts of `whole`.
  [[nodiscard]] int64_t divisor(const std::string& key, int64_t fallback, int64_t whole) const {
    const int64_t parts = count(key, fallback);
    if (whole % parts != 0)
      throw InputError("{} has a width that {} does not divide.", source_, key);
    return parts;
  }

  [[nodiscard]] std::vector<int64_t> counts(const std::string& key, std::vector<double> fallback,
                                            int64_t most) const {
    std::vector<int64_t> values;
    for (const double value : get<std::vector<double>>(key, fallback))
      values.push_back(bounded(key, value, 1, most));
    return values;
  }

  /// Refuses, by name, an option that mgc implements with this one value only.
  void require(const std::string& key, const Json& supported) const {
    const auto found = json_.find(key);
    if (found == json_.end() || found->is_null() || *found == supported) return;
    throw InputError(
        "{} sets {} to {}, which mgc does not implement. Export the model to TorchScript "
        "to use it.",
        source_, key, found->dump());
  }

  /// The same for each key of an object.
  void require(const Json& options) const {
    for (const auto& [key, supported] : options.items()) require(key, supported);
  }

 private:
  [[nodiscard]] int64_t bounded(const std::string& key, double value, int64_t least,
                                int64_t most) const {
    if (value < static_cast<double>(least) || value > static_cast<double>(most) ||
        value != std::floor(value)) {
      throw InputError("{} has {} for {}; mgc takes whole numbers from {} to {}.", source_, value,
                       key, least, most);
    }
    return static_cast<int64_t>(value);
  }

  Json json_;
  std::string source_;
};

}  // namespace mgc
