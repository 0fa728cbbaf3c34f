#pragma once

#include <map>
#include <mutex>
#include <span>

#include "mgc/encoders/encoder.h"

namespace mgc {

/// A model that the calling program computes itself. Its layers and widths are found by a trial.
class Plugin {
 public:
  struct Frames {
    int64_t width = 0;
    std::vector<float> values;
  };
  /// Takes one window of mono samples, and reports a failure as a ModelFault. It is called by one
  /// thread at a time.
  using Function = std::function<std::map<Layer, Frames>(std::span<const float>)>;

  /// Stored features are used again only for the same name and `version`. With a `window`, in
  /// seconds, it gets a track in windows of that length and a rest.
  Plugin(std::string name, std::string version, int sample_rate, double window, Function function);

  const std::string name;
  const std::string version;

  [[nodiscard]] const ModelFacts& facts() const;
  /// Refuses other layers and widths than the trial's.
  [[nodiscard]] std::map<Layer, Frames> encode(std::span<const float> samples) const;

 private:
  void try_out() const;

  Function function_;
  mutable std::mutex mutex_;
  mutable ModelFacts facts_;
};

/// While this lives, the plug-ins' names stand for them wherever a model is named.
class PluginScope {
 public:
  explicit PluginScope(const std::vector<std::shared_ptr<Plugin>>& plugins);
  ~PluginScope();
  PluginScope(const PluginScope&) = delete;
  PluginScope& operator=(const PluginScope&) = delete;

 private:
  std::map<std::string, std::shared_ptr<Plugin>> outer_;
};

/// Null if no scope has one of this name.
std::shared_ptr<Plugin> find_plugin(const std::string& name);

std::unique_ptr<Model> open_plugin_model(std::shared_ptr<Plugin> plugin);

inline const std::string plugin_backend = "plugin";

}  // namespace mgc
