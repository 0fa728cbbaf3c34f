#include "mgc/io/json.h"

#include "mgc/core/text.h"

namespace mgc {
namespace {

// nlohmann_json parses without recursion but copies and prints with it. Its parser callback could
// watch the depth, but makes parsing quadratic.
void require_shallow(const Json& json, int levels_left, const std::string& source) {
  if (!json.is_structured()) return;
  if (levels_left == 0) throw InputError("{} is nested more than 32 deep.", source);
  for (const Json& child : json) require_shallow(child, levels_left - 1, source);
}

}  // namespace

Json parse_json(std::string_view text, const std::string& source) {
  Json json = interpret_json(source, [&] { return Json::parse(text, nullptr, true, true); });
  if (!json.is_object()) throw InputError("{} must hold a JSON object.", source);
  require_shallow(json, 32, source);
  return json;
}

Json read_json(const fs::path& path, uint64_t limit) {
  return parse_json(read_file(path, limit), path.string());
}

std::string stored_text(const fs::path& path, const Json& json, int indent) {
  std::string text = to_text(json, indent);
  if (text.size() <= stored_json_limit) return text;
  throw NoRoom("{} would take {}, and mgc reads at most {}. Divide the work among several folders.",
               path.string(), format_bytes(text.size()), format_bytes(stored_json_limit));
}

void write_json(const fs::path& path, const Json& json, int indent) {
  write_file(path, stored_text(path, json, indent));
}

std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string plain_text(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return value;
  if (!value.is_array()) return value.dump();
  std::string text;
  for (const Json& item : value)
    text.append(&item == &value.front() ? "" : ",").append(plain_text(item));
  return text;
}

void require_format(int found, int newest, const std::string& source) {
  if (found < 1 || found > newest) {
    throw InputError("{} has format {}, and this mgc reads format {}. Use a newer mgc.", source,
                     found, newest);
  }
}

}  // namespace mgc
