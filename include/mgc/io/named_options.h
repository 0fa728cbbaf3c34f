#pragma once

#include <map>

#include "mgc/core/text.h"
#include "mgc/io/json.h"

namespace mgc {

/// The least and the most that a number may be.
struct Range {
  double least = 0;
  double most = 0;

  /// `subject` begins the error.
  template <typename Number>
  [[nodiscard]] Number parse(const std::string& text, const std::string& subject) const {
    const std::optional<Number> number = parse_number<Number>(text);
    if (number && static_cast<double>(*number) >= least && static_cast<double>(*number) <= most)
      return *number;
    throw InputError("{} must be a {} from {} to {}, not \"{}\".", subject,
                     std::is_integral_v<Number> ? "whole number" : "number", least, most, text);
  }
};

/// Reads a name with options, such as `forest:trees=1000:depth=10`, in any letter case. Each call
/// notes the value that it returns.
class NamedOptions {
 public:
  /// `noun` is what errors call the thing, such as "head".
  NamedOptions(const std::string& noun, const std::string& name);

  /// The part before the first colon.
  [[nodiscard]] const std::string& kind() const { return kind_; }

  double number(const std::string& key, double fallback, double least, double most);
  int whole(const std::string& key, int fallback, int least, int most);
  /// The first choice is the default.
  std::string choice(const std::string& key, const std::vector<std::string>& choices);
  /// Such as 256x128.
  std::vector<int64_t> widths(const std::string& key, const std::string& fallback);
  /// For options that are not of this form.
  std::string take_text() { return std::exchange(text_, ""); }

  /// The resolved options. It is an error if any was given that nobody asked for.
  [[nodiscard]] Json finish();

 private:
  const std::map<std::string, std::string>& given();
  std::string text_of(const std::string& key, const std::string& fallback);
  [[noreturn]] void refuse(const std::string& key, const std::string& expected) const;

  std::string subject_;
  std::string kind_;
  std::string text_;
  std::map<std::string, std::string> given_;
  Json resolved_ = Json::object();
};

}  // namespace mgc
