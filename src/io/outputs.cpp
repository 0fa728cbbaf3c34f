#include "mgc/io/outputs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <regex>

namespace mgc {

std::function<bool(const fs::path&)> begins_like(const std::string& pattern) {
  return [expression = std::regex(pattern)](const fs::path& file) {
    return std::regex_search(InputFile(file).read_text(0, 2000), expression,
                             std::regex_constants::match_continuous);
  };
}

void require_replaceable(const fs::path& output, const OutputKind& kind) {
  if (fs::is_directory(output)) throw InputError("{} is a folder. Name a file.", output.string());
  if (is_stream(output) || !fs::exists(output) || fs::is_empty(output)) return;
  try {
    if (kind.recognises(output)) return;
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): what cannot be read is not mgc's
  }
  throw InputError(
      "{} would be overwritten, and was not written by mgc as {}. Move it away, or write "
      "elsewhere.",
      output.string(), kind.name);
}

void require_no_input(const fs::path& output, const std::vector<fs::path>& inputs) {
  std::error_code absent;
  for (const fs::path& input : inputs) {
    if (fs::equivalent(output, input, absent))
      throw InputError("{} is an input, and would be overwritten. Write elsewhere.",
                       input.string());
  }
}

void require_extension(const fs::path& output, const std::vector<std::string>& extensions) {
  static const std::regex says_nothing(R"(|\.(\d+|bin|log|model|out|tmp))");
  const std::string extension = extension_of(output);
  if (std::ranges::contains(extensions, extension) || std::regex_match(extension, says_nothing) ||
      is_stream(output))
    return;
  throw InputError("mgc cannot write {} as a {} file. Give it a name that ends in {}.",
                   output.string(), extension, fmt::join(extensions, " or "));
}

}  // namespace mgc
