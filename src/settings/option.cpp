#include "mgc/settings/option.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "mgc/io/fields.h"

namespace mgc {

std::string key_of(std::string name) {
  name.erase(0, name.find_first_not_of('-'));
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

std::string flag_of(std::string key) {
  std::ranges::replace(key, '_', '-');
  return key.empty() ? "" : "--" + key;
}

bool is_switch(const Option& option) {
  if (const auto* raw = std::get_if<RawValue*>(&option.value)) return (*raw)->is_switch;
  return std::holds_alternative<bool*>(option.value) ||
         std::holds_alternative<std::optional<bool>*>(option.value);
}

void to_json(Json& json, const RawValue& raw) {
  json = raw.value;
}

Json value_of(const Option& option) {
  return std::visit([](const auto* value) { return Json(*value); }, option.value);
}

void assign(const Option& option, const std::string& text, const std::string& source) {
  const auto refuse = [&](const std::string& expected) {
    throw InputError("{} must be {}, not \"{}\".{}", source, expected, text,
                     did_you_mean(text, option.choices));
  };
  std::visit(
      [&]<typename T>(T* value) {
        if constexpr (std::is_same_v<T, std::string>) {
          if (!option.choices.empty() && text != *value &&
              !std::ranges::contains(option.choices, text)) {
            refuse(fmt::format("{}", fmt::join(option.choices, " or ")));
          }
          *value = text;
        } else if constexpr (std::is_same_v<T, RawValue>) {
          *value = {text, source, true, value->is_switch};
        } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
          value->push_back(text);
        } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, std::optional<bool>>) {
          if (text != "true" && text != "false") refuse("true or false");
          *value = text == "true";
        } else {
          using Number = decltype(std::optional(*value))::value_type;
          *value = option.range.value_or(Range{0, 1e15}).template parse<Number>(text, source);
        }
      },
      option.value);
}

}  // namespace mgc
