#pragma once

#include <map>
#include <string>
#include <vector>

namespace mgc {

/// The value of `--only`: names, short names or hub ids, in any letter case.
class ModelFilter {
 public:
  explicit ModelFilter(const std::string& list);

  /// True for every row if the list is empty.
  bool accepts(const std::string& name, const std::string& model);
  /// An error if some item has matched none of the rows that were offered.
  void require_all_matched(const std::string& source) const;

 private:
  std::string list_;
  std::map<std::string, bool> matched_;
  std::vector<std::string> offered_;
};

}  // namespace mgc
