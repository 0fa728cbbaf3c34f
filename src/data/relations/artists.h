#pragma once
// Who a track's credit names, however it is spelt.

#include <string>
#include <unordered_set>
#include <vector>

namespace mgc {

/// Whether the name of an artist, an album or a group only says that there is none.
bool is_placeholder(const std::string& name);

/// The artists of "A; B" or "A feat. B", each as its `name_key`, without placeholders.
std::vector<std::string> split_artists(const std::string& credit);

/// The artists of one dataset.
class ArtistNames {
 public:
  void learn(const std::string& credit);
  /// One spelling for each artist of `credit`. "A & B" may be one band, so it also names A or B
  /// only if another credit has that one alone.
  [[nodiscard]] std::vector<std::string> in(const std::string& credit) const;

 private:
  std::unordered_set<std::string> known_;
};

}  // namespace mgc
