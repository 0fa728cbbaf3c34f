#pragma once

#include <functional>

#include "mgc/settings/experiment.h"
#include "mgc/settings/option.h"

namespace mgc {

/// The first step of an experiment whose output a setting changes.
enum class Stage { data, features, head, degradations };

/// A row of mgc/settings/table.h.
struct Setting {
  enum class Input { any, audio, table };
  /// What commas mean in a sweep, where they usually stand between alternatives.
  enum class Commas {
    alternatives,
    /// The same, and a repeated flag adds more.
    repeated,
    /// The value is itself a list.
    list,
    /// They are part of a name.
    text
  };
  /// A value with which the published code deviates from its paper.
  struct Deviation {
    std::string value;
    std::string meaning;
  };

  Stage stage;
  Option::Value (*field)(Experiment&);
  std::string help;
  /// In configs and results. The flag has dashes for its underscores.
  std::string key;
  std::optional<Range> range;
  std::vector<std::string> choices;
  /// The only kind of data that it is for.
  Input input = Input::any;
  Commas commas = Commas::alternatives;
  /// Second names: everywhere, and in a sweep.
  std::string alias;
  std::string plural;
  Deviation deviation;
  bool is_for_adam = false;

  /// The flag that writes to `experiment`.
  [[nodiscard]] Option bind(Experiment& experiment) const;
  /// Null where it does not apply, or is left to the head.
  [[nodiscard]] Json get(const Experiment& experiment) const;
  /// `source` names the value in errors.
  void set(Experiment& experiment, const Json& value, const std::string& source) const;
  /// Whether a sweep usually has one value for all its jobs.
  [[nodiscard]] bool is_shared() const {
    return stage == Stage::data || stage == Stage::degradations;
  }
  [[nodiscard]] bool applies_to(const Experiment& experiment) const {
    return input != (experiment.reads_audio() ? Input::table : Input::audio);
  }
};

const std::vector<Setting>& all_settings();
const Setting& setting_named(std::string_view key);

/// By key, those that apply to the experiment and are `wanted`.
Json values_of(const Experiment& experiment, const std::function<bool(const Setting&)>& wanted);

/// Those that have several values, null aside.
std::vector<const Setting*> varying_among(const std::vector<const Experiment*>& experiments);

/// The config with which `mgc run`, or without a model `mgc train`, repeats the experiment.
Json config_of(const Experiment& experiment);
/// The reverse, which takes any settings that `values` has. `source` names it in errors.
Experiment experiment_from(const Json& values, const std::string& source);

/// The settings of the head's stage as results and models have them, with those for Adam under
/// `head_settings`.
Json describe_head(const Experiment& experiment);

/// A sweep's lists. See docs/sweeps.md.
class Grid {
 public:
  /// By key. Whatever is not given has its default.
  std::map<std::string, RawValue> lists;

  /// The lists as a config file that gives the same combinations.
  [[nodiscard]] Json config() const;
  /// Every combination, in the order of the table. The model `table` stands for none.
  [[nodiscard]] std::vector<Experiment> expand() const;

 private:
  /// As objects, each without those of its own settings that a flag overrides.
  [[nodiscard]] Json models() const;
};

inline const std::string table_model = "table";

}  // namespace mgc
