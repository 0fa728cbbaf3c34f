#include "mgc/core/text.h"
#include "mgc/core/handle.h"
#include "mgc/core/hash.h"
#include "mgc/core/replace.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <span>

namespace mgc {
namespace {

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

// Bytes that are not UTF-8 stay as they are.
std::string map_unicode(std::string_view text, int options) {
  if (is_ascii(text)) return std::string(text);
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                   &mapped, static_cast<utf8proc_option_t>(options | UTF8PROC_STABLE));
  const Handle<void, std::free> owner(mapped);
  return size < 0 ? std::string(text) : std::string(mapped, mapped + size);
}

// The length in bytes of the first character, or a negative number if it is not UTF-8.
ptrdiff_t decode_first(std::string_view text, int32_t& character) {
  return utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                          &character);
}

}  // namespace

std::string lower(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lowered;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t begin = 0; begin <= text.size();) {
    const size_t end = std::min(text.find(separator, begin), text.size());
    parts.emplace_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return parts;
}

std::vector<std::string> split_list(std::string_view text, char separator) {
  std::vector<std::string> items;
  for (const std::string& part : split(text, separator)) {
    if (!trim(part).empty()) items.emplace_back(trim(part));
  }
  return items;
}

std::vector<std::string> split_genres(std::string label) {
  std::ranges::replace_if(label, [](char letter) { return letter == ';' || letter == '|'; }, ',');
  std::vector<std::string> genres;
  for (const std::string& item : split_list(label)) {
    constexpr std::string_view wrapping = " []'\"";
    const size_t first = item.find_first_not_of(wrapping);
    if (first != std::string::npos)
      genres.push_back(item.substr(first, item.find_last_not_of(wrapping) - first + 1));
  }
  return genres;
}

bool is_utf8(std::string_view text) {
  int32_t character = 0;
  while (!text.empty()) {
    const ptrdiff_t size = is_ascii(text.substr(0, 1)) ? 1 : decode_first(text, character);
    if (size < 0) return false;
    text.remove_prefix(static_cast<size_t>(size));
  }
  return true;
}

std::string composed(std::string_view text) {
  return map_unicode(text, UTF8PROC_COMPOSE);
}

std::string name_key(std::string_view name) {
  std::string key = lower(
      map_unicode(name, UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE));
  // Unicode's folding leaves Turkish's dotted and dotless i apart from their other case.
  key = replace_all(std::move(key), {"i\u0307", "\u0131"}, "i");
  std::ranges::replace_if(key, [](unsigned char letter) { return letter < ' '; }, ' ');
  if (!key.contains(' ')) return key;
  return fmt::format("{}", fmt::join(split_list(key, ' '), " "));
}

std::string bare_key(std::string_view key) {
  const std::string decomposed = map_unicode(key, UTF8PROC_DECOMPOSE);
  const auto is_digit = [](int32_t character) { return character >= '0' && character <= '9'; };
  std::string bare;
  bool apart = false;
  for (std::string_view rest = decomposed; !rest.empty();) {
    int32_t character = 0;
    const auto size = static_cast<size_t>(std::max<ptrdiff_t>(decode_first(rest, character), 1));
    const utf8proc_category_t category = utf8proc_category(character);
    const bool is_kept = (category < UTF8PROC_CATEGORY_PC || category > UTF8PROC_CATEGORY_PO) &&
                         character != ' ' && (character < 0x300 || character > 0x36f);
    if (is_kept && apart && is_digit(character) && !bare.empty() && is_digit(bare.back()))
      bare += ' ';
    if (is_kept) bare += rest.substr(0, size);
    apart = !is_kept;
    rest.remove_prefix(size);
  }
  return bare.empty() ? std::string(key) : bare;
}

std::string file_name_from(std::string_view text) {
  std::string name;
  for (const char letter : lower(text)) {
    const bool plain = (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
    if (plain || (letter == '.' && !name.empty())) {
      name += letter;
    } else if (!name.empty() && name.back() != '-') {
      name += '-';
    }
  }
  name.resize(std::min<size_t>(name.size(), 80));
  if (name.ends_with('-')) name.pop_back();
  return name.empty() ? "x" : name;
}

std::string file_name_from(std::string_view text, std::string_view content) {
  return file_name_from(text) + "-" + hash_text(content).substr(0, 10);
}

std::string UniqueNames::take(std::string_view text) {
  const std::string name = file_name_from(text);
  // file_name_from makes no underscores, so this meets no other name.
  const int count = ++uses_[name];
  return count > 1 ? fmt::format("{}_{}", name, count) : name;
}

std::string list_some(const std::vector<std::string>& items, size_t most) {
  const auto shown = std::span(items).first(std::min(most, items.size()));
  std::string text = fmt::format("{}", fmt::join(shown, ", "));
  if (items.size() > most) text += fmt::format(" and {} more", items.size() - most);
  return text;
}

std::string count_of(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_bytes(uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size >= 1e9) return fmt::format("{:.1f} GB", size / 1e9);
  if (size >= 1e6) return fmt::format("{:.0f} MB", size / 1e6);
  return fmt::format("{:.0f} kB", size / 1e3);
}

std::string format_duration(double seconds) {
  if (seconds >= 7200) return fmt::format("{:.1f} h", seconds / 3600);
  if (seconds >= 120) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} s", seconds);
}

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace mgc
