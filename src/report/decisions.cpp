#include "mgc/report/decisions.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "mgc/core/text.h"
#include "report/markup.h"

namespace mgc {
namespace {

std::string text_line(const DecisionFormat& format, const Row& cells, const std::string& genre,
                      const std::string& rest) {
  std::string line;
  for (size_t index = 0; index < cells.size(); ++index) {
    line += format.leading[index] == "file" ? fmt::format("{:<{}}   ", printable(cells[index]),
                                                          std::max<size_t>(format.file_width, 4))
                                            : fmt::format("{:>7}   ", cells[index]);
  }
  const size_t width = count_characters(std::ranges::max(format.classes, {}, count_characters));
  return fmt::format("{}{:<{}}   {}\n", line, printable(genre), std::max<size_t>(width, 5),
                     printable(rest));
}

}  // namespace

std::vector<std::pair<std::string, double>> likeliest_genres(const Json& probabilities,
                                                             size_t most) {
  const auto by_name = probabilities.get<std::map<std::string, double>>();
  std::vector<std::pair<std::string, double>> genres(by_name.begin(), by_name.end());
  std::ranges::stable_sort(genres, std::greater(), [](const auto& genre) { return genre.second; });
  genres.resize(std::min(genres.size(), most));
  return genres;
}

std::string DecisionFormat::header() const {
  if (kind == "text") return text_line(*this, leading, "genre", "likeliest");
  Row names = leading;
  names.emplace_back("genre");
  names.insert(names.end(), classes.begin(), classes.end());
  return kind == "csv" ? csv_line(names) : "";
}

std::string DecisionFormat::lines(const Json& record) const {
  if (kind == "json") return to_text(record, -1);
  std::string text;
  for (const Json& one : record.value("timeline", Json::array({record}))) {
    Row cells;
    for (const std::string& key : leading) {
      const Json& value = one.contains(key) ? one[key] : record.at(key);
      cells.push_back(value.is_number() && kind == "text"
                          ? fmt::format("{:.1f}", value.get<double>())
                          : plain_text(value));
    }
    const bool is_silent = one.at("genre").is_null();
    const std::string genre =
        fmt::format("{}", fmt::join(one.value("genres", Row{plain_text(one.at("genre"))}), ";"));
    if (kind == "csv") {
      cells.push_back(genre);
      for (const std::string& name : classes)
        cells.push_back(
            is_silent ? "" : fmt::format("{:.6f}", one.at("probabilities").at(name).get<double>()));
      text += csv_line(cells);
      continue;
    }
    Row likeliest;
    for (const auto& [name, probability] : likeliest_genres(one.at("probabilities"), top))
      likeliest.push_back(fmt::format("{} {:.1f}%", name, 100 * probability));
    text += is_silent ? text_line(*this, cells, "-", "silence")
                      : text_line(*this, cells, genre, list_some(likeliest, likeliest.size()));
  }
  return text;
}

}  // namespace mgc
