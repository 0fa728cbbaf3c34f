#pragma once
// A struct is written to JSON and read from it by one function that lists its fields:
//
//     void fields(auto& io, Point& point) { io("x", point.x); io.optional("name", point.name); }

#include <optional>

#include "mgc/io/json.h"

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& to, const std::optional<T>& value) {
    to = value ? json(*value) : json();
  }
  static void from_json(const json& from, std::optional<T>& value) {
    value = from.is_null() ? std::nullopt : std::optional(from.get<T>());
  }
};

namespace mgc {

struct FieldReader {
  const Json& json;

  void operator()(const char* key, auto& value) const { json.at(key).get_to(value); }
  /// A field that is left out while it is zero or empty.
  void optional(const char* key, auto& value) const {
    if (json.contains(key) && !json[key].is_null()) (*this)(key, value);
  }
};

struct FieldWriter {
  Json& json;

  void operator()(const char* key, const auto& value) const { json[key] = value; }
  template <typename T>
  void optional(const char* key, const T& value) const {
    if (Json given = value; given != Json(T())) json[key] = std::move(given);
  }
};

template <typename T>
concept HasFields = requires(FieldReader& io, T& value) { fields(io, value); };

template <HasFields T>
void to_json(Json& json, const T& value) {
  FieldWriter writer{json};
  fields(writer, const_cast<T&>(value));  // which a writer only reads
}

template <HasFields T>
void from_json(const Json& json, T& value) {
  FieldReader reader{json};
  fields(reader, value);
}

}  // namespace mgc
