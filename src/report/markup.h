#pragma once

// Users' text, made to stay text.

#include <string>
#include <string_view>

namespace mgc {

/// For HTML, SVG and XML, in content and in attributes.
std::string escape_xml(std::string_view text);
std::string escape_markdown(std::string_view text);
std::string escape_latex(std::string_view text);
/// For a terminal: control characters become spaces.
std::string printable(std::string_view text);

size_t count_characters(std::string_view text);

}  // namespace mgc
