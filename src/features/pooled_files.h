#pragma once

#include <unordered_map>

#include "features/pooling.h"
#include "mgc/features/store.h"
#include "mgc/io/safetensors.h"

namespace mgc {

/// A store's pooled features of one recipe. Each file holds many tracks, and is never changed. A
/// track in it has a key, as a file of frames does.
class PooledFiles {
 public:
  PooledFiles(const FeatureStore& store, const Json& recipe);

  [[nodiscard]] bool holds(const Pooling& pooling, const Track& track) const {
    return find(pooling, track).has_value();
  }

  /// Those that all tracks have.
  [[nodiscard]] std::set<Pooling> held_for_all(const Dataset& dataset) const;

  /// See Pooler::finish.
  [[nodiscard]] std::vector<float> read(const Pooling& pooling, const Track& track) const;

  /// Adds a file, which this object will not know of. The tracks have the same poolings.
  void write(const std::map<const Track*, PooledTrack>& tracks) const;

  /// Deletes the files of other recipes.
  void remove_outdated() const;

 private:
  struct Place {
    const SafetensorsFile* file;
    uint64_t row;
  };

  [[nodiscard]] std::string key_of(const Track& track) const;
  [[nodiscard]] std::optional<Place> find(const Pooling& pooling, const Track& track) const;

  fs::path folder_;
  std::string recipe_;  // a hash
  std::list<SafetensorsFile> files_;
  std::vector<fs::path> outdated_;
  std::unordered_multimap<std::string, Place> places_;
};

}  // namespace mgc
