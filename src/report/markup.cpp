#include "report/markup.h"

#include <algorithm>
#include <map>

#include "mgc/core/replace.h"

namespace mgc {
namespace {

std::string substitute(std::string_view text,
                       const std::map<char, std::string_view>& replacements) {
  std::string result;
  for (const char letter : printable(text)) {
    const auto found = replacements.find(letter);
    found == replacements.end() ? result += letter : result += found->second;
  }
  return result;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(
      result, [](unsigned char letter) { return letter < 0x20 || letter == 0x7f; }, ' ');
  return replace_all(std::move(result), {"\uFFFE", "\uFFFF"}, "\uFFFD");  // which XML forbids too
}

std::string escape_xml(std::string_view text) {
  static const std::map<char, std::string_view> entities{
      {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}};
  return substitute(text, entities);
}

std::string escape_markdown(std::string_view text) {
  static const std::map<char, std::string_view> escapes{
      {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'\\', "\\\\"}, {'`', "\\`"}, {'*', "\\*"},
      {'_', "\\_"},   {'[', "\\["},  {']', "\\]"},  {'|', "\\|"},   {'~', "\\~"}, {'$', "\\$"}};
  return substitute(text, escapes);
}

std::string escape_latex(std::string_view text) {
  // Braces keep * and [ from being read as part of the \\ before them.
  static const std::map<char, std::string_view> commands{{'&', "\\&"},
                                                         {'%', "\\%"},
                                                         {'$', "\\$"},
                                                         {'#', "\\#"},
                                                         {'_', "\\_"},
                                                         {'{', "\\{"},
                                                         {'}', "\\}"},
                                                         {'*', "{*}"},
                                                         {'[', "{[}"},
                                                         {']', "{]}"},
                                                         {'\\', "\\textbackslash{}"},
                                                         {'~', "\\textasciitilde{}"},
                                                         {'^', "\\textasciicircum{}"},
                                                         {'<', "\\textless{}"},
                                                         {'>', "\\textgreater{}"},
                                                         {'|', "\\textbar{}"},
                                                         {'`', "\\textasciigrave{}"},
                                                         {'"', "\\texttt{\\char34}"}};
  std::string result = substitute(text, commands);
  while (result.contains("--")) result = replace_all(result, {"--"}, "-{}-");
  for (const auto& [sign, command] : {std::pair{"±", "$\\pm$"}, {"−", "$-$"}, {"…", "\\dots{}"}})
    result = replace_all(result, {sign}, command);
  return result;
}

size_t count_characters(std::string_view text) {
  return static_cast<size_t>(
      std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; }));
}

}  // namespace mgc
