#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "mgc/io/named_options.h"

namespace mgc {

/// A value that its command interprets, such as one of a sweep's lists.
struct RawValue {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  /// Null until it is given.
  Json value;
  /// The flag, or the key and its file, for errors.
  std::string source;
  bool from_flag = false;
  /// Whether the flag stands without a value.
  bool is_switch = false;
  /// Whether neither a flag nor a config has given it.
  bool is_default = false;
};

/// One setting of a command: a flag or a positional argument, and a key of its config file.
struct Option {
  using Value = std::variant<std::string*, int*, uint64_t*, double*, bool*, std::optional<int>*,
                             std::optional<double>*, std::optional<bool>*, RawValue*,
                             std::vector<std::string>*>;

  /// "--batch-size", or "data" for a positional argument.
  std::string name;
  /// Holds the default, and receives the value. An empty optional is null in a config.
  Value value;
  std::string help;
  bool required = false;
  std::optional<Range> range;
  std::vector<std::string> choices;
  /// A second name, such as "--seeds".
  std::string alias;
  /// Whether a repeated flag adds to a list, where otherwise the last one wins.
  bool adds_up = false;
  /// Whether the value names a config file or a preset.
  bool is_config = false;
};

using Options = std::vector<Option>;

/// "--batch-size" and "batch-size" are both the key "batch_size".
std::string key_of(std::string name);
/// The reverse. No key gives no flag.
std::string flag_of(std::string key);
bool is_switch(const Option& option);
Json value_of(const Option& option);
/// Flags and config files both come through here, as text. `source` names either in errors.
void assign(const Option& option, const std::string& text, const std::string& source);

}  // namespace mgc
