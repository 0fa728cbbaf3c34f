#include "data/relations/naming.h"

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "mgc/core/text.h"
#include "mgc/data/dataset.h"

namespace mgc {
namespace {

enum class Word {
  other,
  number,
  /// A piece of a track.
  clip,
  /// Something that was done to the sound, or a form in which it is stored.
  alteration,
  /// Another release of a song.
  version,
  /// It counts only beside one of those three.
  filler,
  generic
};

struct Token {
  size_t begin;
  std::string_view text;
  Word word;

  [[nodiscard]] size_t end() const { return begin + text.size(); }
  [[nodiscard]] bool marks_a_copy() const {
    return word == Word::clip || word == Word::alteration || word == Word::version;
  }
};

Word classify(std::string_view text) {
  static const auto words = [] {
    std::unordered_map<std::string, Word> all;
    const auto add = [&](Word word, std::string_view list) {
      for (const std::string& one : split_list(list, ' ')) all[one] = word;
    };
    add(Word::clip,
        "chunk chunks clip clips crop cut excerpt excerpts frame offset part piece pt sample "
        "samples seg segment segments slice slices snippet split win window");
    add(Word::alteration,
        "aug clean clipped compressed copy distorted distortion dup echo emb embedding embeddings "
        "eq features filtered flac gain highpass lowpass masked mel mono mp noise noised noisy "
        "norm normalised normalized ogg orig original originals processed ps raw resampled "
        "reversed shift shifted slowed snr sped speed stereo tempo trimmed ts wav wavs");
    add(Word::version,
        "acoustic bass drums edit fast faster instrumental live loud mix quiet remaster remastered "
        "remix slow slower take v version vocals vol volume");
    add(Word::filler,
        "add added background db down end gaussian high hz k kbps khz left low m minus ms n neg of "
        "p pink plus pos radio random right s sec semitones st start time to up white with x");
    add(Word::generic,
        "audio audios data example file files full id img item mixed music other others rec "
        "recording recordings row singles song songs sound sounds track tracks trk");
    return all;
  }();
  if (const auto found = words.find(std::string(text)); found != words.end()) return found->second;
  // As in "pitchshift" and "timestretched".
  for (const std::string_view root : {"augment", "pitch", "reverb", "stretch"}) {
    if (text.contains(root)) return Word::alteration;
  }
  return Word::other;
}

// Runs of digits and runs of letters. All but ASCII counts as a letter.
std::vector<Token> tokens_of(std::string_view name) {
  const auto kind = [](unsigned char byte) {
    return std::isdigit(byte) != 0 ? 1 : std::isalpha(byte) != 0 || byte >= 0x80 ? 2 : 0;
  };
  std::vector<Token> tokens;
  for (size_t begin = 0, end = 0; begin < name.size(); begin = end) {
    while (end < name.size() && kind(name[end]) == kind(name[begin])) ++end;
    if (kind(name[begin]) == 0) continue;
    const std::string_view text = name.substr(begin, end - begin);
    tokens.push_back({begin, text, kind(name[begin]) == 1 ? Word::number : classify(text)});
  }
  return tokens;
}

// A number, or a time such as "30s", that stands apart from what is before it.
size_t without_counter(std::span<const Token> tokens) {
  size_t count = tokens.size();
  const bool has_unit = count > 2 && tokens.back().word == Word::filler &&
                        tokens[count - 2].end() == tokens.back().begin;
  count -= has_unit ? 2 : 1;
  const bool is_counter = count > 0 && tokens[count].word == Word::number &&
                          tokens[count - 1].end() < tokens[count].begin;
  return is_counter ? count : tokens.size();
}

bool is_numbered(std::string_view folder, std::initializer_list<std::string_view> words) {
  const std::vector<Token> tokens = tokens_of(folder);
  return tokens.size() == 2 && tokens[1].word == Word::number &&
         std::ranges::contains(words, tokens[0].text);
}

}  // namespace

std::vector<std::string_view> origins_of(std::string_view stem) {
  // An opaque id has no parts.
  if (stem.size() > 1000 || (stem.size() > 20 && stem.find_first_of("_-. (#@") == stem.npos))
    return {};
  const std::vector<Token> all = tokens_of(stem);
  std::span<const Token> tokens = all;
  std::vector<std::string_view> origins;
  const auto keep = [&](std::span<const Token> kept) {
    if (kept.size() == tokens.size()) return false;
    const size_t begin = kept.front().begin == all.front().begin ? 0 : kept.front().begin;
    origins.push_back(stem.substr(begin, kept.back().end() - begin));
    tokens = kept;
    return true;
  };
  if (tokens.size() < 2) return {};

  // The words at the end, with their amounts.
  size_t first = tokens.size();
  while (first > 1 && tokens[first - 1].word != Word::other) --first;
  const std::span<const Token> tail = tokens.subspan(first);
  const bool is_clip = std::ranges::contains(tail, Word::clip, &Token::word);
  if (auto mark = std::ranges::find_if(tail, &Token::marks_a_copy); mark != tail.end()) {
    keep({tokens.begin(), mark});
    while (tokens.size() > first && tokens.back().word == Word::filler)
      keep(tokens.first(tokens.size() - 1));
  }
  // A word or a counter at the start, as in "aug2_x", "clip_3_x" and "03_x".
  const bool has_number = tokens.size() > 2 && tokens[1].word == Word::number;
  if (tokens.size() > 1 && tokens[0].word == Word::alteration) {
    const size_t skipped = tokens[1].begin == tokens[0].end() ? 2 : 1;
    if (skipped < tokens.size()) keep(tokens.subspan(skipped));
  } else if (tokens[0].word == Word::clip && has_number) {
    keep(tokens.subspan(2));
  } else if (origins.empty() && tokens[0].word == Word::number && tokens[1].word == Word::other &&
             tokens[0].end() < tokens[1].begin && tokens.back().word != Word::number) {
    keep(tokens.subspan(1));
  }
  while (!is_clip && keep(tokens.first(without_counter(tokens)))) continue;
  return origins;
}

bool is_generic_name(std::string_view stem) {
  const std::vector<Token> tokens = tokens_of(stem);
  return std::ranges::all_of(tokens, [](const Token& token) {
    return token.word == Word::generic || token.word == Word::clip;
  });
}

bool is_variant_folder(std::string_view folder) {
  const std::vector<Token> tokens = tokens_of(folder);
  const auto has = [&](Word word) { return std::ranges::contains(tokens, word, &Token::word); };
  return is_generic_name(folder) || (has(Word::alteration) && !has(Word::other));
}

bool is_split_folder(std::string_view folder) {
  return parse_role(std::string(folder)) || is_numbered(folder, {"fold", "split"});
}

bool is_disc_folder(std::string_view folder) {
  return is_numbered(folder, {"cd", "disc", "disk"});
}

}  // namespace mgc
