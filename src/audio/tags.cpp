#include "mgc/audio/tags.h"

#include <taglib/fileref.h>
#include <taglib/tdebuglistener.h>
#include <taglib/tfilestream.h>
#include <taglib/tpropertymap.h>

#include <algorithm>

#include "audio/codecs.h"
#include "audio/ffmpeg.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

class Silence : public TagLib::DebugListener {
  void printMessage(const TagLib::String& /*message*/) override {}
};

/// TagLib believes an extension, and looks at the content only of a file without one.
class NamelessStream : public TagLib::FileStream {
 public:
  using FileStream::FileStream;
  [[nodiscard]] TagLib::FileName name() const override { return ""; }
};

// A tag may end in a NUL, or hold several values with NULs between them.
void add_values(std::string& list, std::string values) {
  std::ranges::replace(values, '\0', ';');
  for (const std::string& value : split_list(values, ';')) {
    if (is_utf8(value) && !std::ranges::contains(split(list, ';'), value))
      list += (list.empty() ? "" : ";") + value;
  }
}

// Nothing if TagLib does not know the format.
std::optional<Tags> read_with_taglib(TagLib::IOStream&& stream) {
  const TagLib::FileRef file(&stream, /*readAudioProperties=*/false);
  if (file.isNull()) return std::nullopt;
  const TagLib::PropertyMap properties = file.file()->properties();
  Tags tags;
  for (const auto& [key, list] : {std::pair{"ARTIST", &tags.artists},
                                  {"ALBUMARTIST", &tags.artists},
                                  {"GENRE", &tags.genres}}) {
    if (properties.contains(key)) add_values(*list, properties[key].toString(";").to8Bit(true));
  }
  return tags;
}

// For Matroska, AVI and others. Each line is like "artist=AC\;DC".
Tags read_with_ffmpeg(const fs::path& path) {
  Ffmpeg ffmpeg(path, {"-f", "ffmetadata"}, /*whole_file=*/true);
  Tags tags;
  for (std::string line : split(ffmpeg.read_output(), '\n')) {
    if (line.starts_with('[')) break;  // a chapter's follow
    std::erase(line, '\\');
    const std::string key = lower(line.substr(0, line.find('=')));
    if (key.size() < line.size() && (key == "artist" || key == "album_artist" || key == "genre"))
      add_values(key == "genre" ? tags.genres : tags.artists, line.substr(key.size() + 1));
  }
  return tags;
}

}  // namespace

Tags read_tags(const fs::path& path) {
  [[maybe_unused]] static const bool is_silenced = (TagLib::setDebugListener(new Silence), true);
  std::error_code absent;
  if (!fs::is_regular_file(path, absent) || fs::is_empty(path, absent)) return {};
  const std::optional<Tags> by_name = read_with_taglib(TagLib::FileStream(path.c_str(), true));
  if (by_name && !(by_name->artists + by_name->genres).empty()) return *by_name;
  if (const auto by_content = read_with_taglib(NamelessStream(path.c_str(), true)))
    return *by_content;
  try {
    return open_in_process(path) ? Tags() : read_with_ffmpeg(path);
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace mgc
