#include "mgc/io/named_options.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "mgc/core/text.h"

namespace mgc {

NamedOptions::NamedOptions(const std::string& noun, const std::string& name)
    : subject_(fmt::format("the {} {}", noun, name)) {
  const size_t colon = std::min(name.find(':'), name.size());
  kind_ = trim(lower(name.substr(0, colon)));
  text_ = lower(name.substr(std::min(colon + 1, name.size())));
}

const std::map<std::string, std::string>& NamedOptions::given() {
  std::string text = take_text();
  // People write widths=256,128,solver=lbfgs too.
  for (size_t at = text.find(','); at != std::string::npos; at = text.find(',', at)) {
    const std::string_view rest = trim(std::string_view(text).substr(at + 1));
    text[at] = !rest.empty() && std::isdigit(static_cast<unsigned char>(rest[0])) != 0 ? 'x' : ':';
  }
  for (const std::string& part : split_list(text, ':')) {
    const size_t equals = std::min(part.find('='), part.size());
    std::string key(trim(part.substr(0, equals)));
    std::ranges::replace(key, '_', '-');
    if (!given_.emplace(key, trim(part.substr(std::min(equals + 1, part.size())))).second)
      throw InputError("{} has {} twice.", subject_, key);
  }
  return given_;
}

std::string NamedOptions::text_of(const std::string& key, const std::string& fallback) {
  return given().contains(key) ? given_[key] : fallback;
}

void NamedOptions::refuse(const std::string& key, const std::string& expected) const {
  throw InputError("in {}, {} must be {}.", subject_, key, expected);
}

double NamedOptions::number(const std::string& key, double fallback, double least, double most) {
  return resolved_[key] = Range{least, most}.parse<double>(
             text_of(key, fmt::format("{}", fallback)), fmt::format("in {}, {}", subject_, key));
}

int NamedOptions::whole(const std::string& key, int fallback, int least, int most) {
  return resolved_[key] = Range{1.0 * least, 1.0 * most}.parse<int>(
             text_of(key, std::to_string(fallback)), fmt::format("in {}, {}", subject_, key));
}

std::string NamedOptions::choice(const std::string& key, const std::vector<std::string>& choices) {
  const std::string value = text_of(key, choices.front());
  if (!std::ranges::contains(choices, value))
    refuse(key, fmt::format("{}", fmt::join(choices, " or ")));
  return resolved_[key] = value;
}

std::vector<int64_t> NamedOptions::widths(const std::string& key, const std::string& fallback) {
  std::vector<int64_t> values;
  for (const std::string& part : split(text_of(key, fallback), 'x'))
    values.push_back(parse_number<int64_t>(trim(part)).value_or(0));
  if (values.size() > 32 || std::ranges::min(values) < 1 || std::ranges::max(values) > 16'384)
    refuse(key, "like 256x128x64: up to 32 layers of up to 16384 units");
  resolved_[key] = values;
  return values;
}

Json NamedOptions::finish() {
  std::vector<std::string> keys;
  std::vector<std::string> known;
  for (const auto& [key, value] : resolved_.items()) {
    keys.push_back(key);
    known.push_back(key + "=" + plain_text(value));
    std::ranges::replace(known.back(), ',', 'x');
  }
  for (const auto& [key, value] : given()) {
    if (resolved_.contains(key)) continue;
    throw InputError("{} has the option \"{}\", which is unknown. It takes {}.{}", subject_, key,
                     known.empty() ? "none" : fmt::format("{}", fmt::join(known, ":")),
                     did_you_mean(key, keys));
  }
  return resolved_;
}

}  // namespace mgc
