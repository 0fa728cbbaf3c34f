#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

#include "mgc/core/error.h"
#include "mgc/io/file.h"

namespace mgc {

using Json = nlohmann::json;

/// Parses a JSON object nested at most 32 deep. `source` names it in errors.
Json parse_json(std::string_view text, const std::string& source);
/// For results, folds and manifests, which grow with the data.
inline constexpr uint64_t stored_json_limit = 2'000'000'000;

/// The same for a file.
Json read_json(const fs::path& path, uint64_t limit = 256'000'000);
/// What `write_json` writes. It is refused if it could not be read again.
std::string stored_text(const fs::path& path, const Json& json, int indent = 2);
void write_json(const fs::path& path, const Json& json, int indent = 2);

/// With a final newline. An `indent` of -1 gives one line.
std::string to_text(const Json& json, int indent = 2);
/// A value as a table or a flag shows it: a string without quotes, a list with commas, and null as
/// nothing.
std::string plain_text(const Json& value);

/// Refuses a stored file whose `format` this build does not know.
void require_format(int found, int newest, const std::string& source);

/// Runs `read`, and turns a missing key or a wrong type into an InputError that names `source`.
template <typename Read>
auto interpret_json(const std::string& source, Read read) {
  try {
    return read();
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw InputError("{} is not as expected: {}.", source, message.substr(message.find("] ") + 2));
  }
}

}  // namespace mgc
