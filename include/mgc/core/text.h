#pragma once

#include <charconv>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mgc {

/// Lowers ASCII letters only, which leaves UTF-8 intact.
std::string lower(std::string_view text);
std::string_view trim(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
/// The same, trimmed and without the empty parts.
std::vector<std::string> split_list(std::string_view text, char separator = ',');
/// The genres in "rock;pop", "rock|pop", "rock, pop" or "['rock', 'pop']".
std::vector<std::string> split_genres(std::string label);

bool is_utf8(std::string_view text);
/// Unicode's normal form C.
std::string composed(std::string_view text);
/// The same for names that differ only in Unicode form, in the letter case of any script, or in
/// their blanks.
std::string name_key(std::string_view name);
/// A `name_key` without punctuation, blanks and Latin accents: "AC/DC" is "acdc". Digits that were
/// apart stay so.
std::string bare_key(std::string_view key);

/// Lower-case letters, digits, dots and dashes that recall `text`: at most 80 of them.
std::string file_name_from(std::string_view text);

/// Such a name for `text`, and a short hash of `content`.
std::string file_name_from(std::string_view text, std::string_view content);

/// Hands out such names, each once.
class UniqueNames {
 public:
  std::string take(std::string_view text);

 private:
  std::map<std::string, int> uses_;
};

/// " Did you mean X?" if one of `names` is close to `typed`, and otherwise nothing.
std::string did_you_mean(const std::string& typed, const std::vector<std::string>& names);

/// "a, b, c and 7 more", for messages.
std::string list_some(const std::vector<std::string>& items, size_t most = 5);
/// "1 file", "2 files".
std::string count_of(size_t count, std::string_view noun);
std::string format_bytes(uint64_t bytes);
std::string format_duration(double seconds);

/// The whole of `text` as a number, or nothing.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return value;
}

/// An environment variable; an empty one counts as unset.
std::optional<std::string> environment_variable(const char* name);

}  // namespace mgc
