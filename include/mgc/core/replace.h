#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace mgc {

/// `text` with `replacement` in place of every occurrence of each of `marks`, one mark after
/// another.
inline std::string replace_all(std::string text, std::initializer_list<std::string_view> marks,
                               std::string_view replacement) {
  for (const std::string_view mark : marks) {
    std::string result;
    size_t done = 0;
    for (size_t at = 0; (at = text.find(mark, done)) != std::string::npos; done = at + mark.size())
      result.append(text, done, at - done).append(replacement);
    if (done > 0) text = std::move(result.append(text, done));
  }
  return text;
}

}  // namespace mgc
