#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "mgc/core/log.h"
#include "mgc/core/text.h"
#include "mgc/eval/evaluation.h"
#include "mgc/io/csv.h"

namespace mgc {
namespace {

constexpr size_t class_limit = 1000;

struct GenreColumns {
  std::vector<std::string> names;  // sorted
  std::vector<size_t> columns;
  std::map<std::string, int> by_lowered_name;
};

// With tags, an empty label lists none.
Row read_labels(const CsvReader& csv, Task task) {
  return task == Task::tagging ? split_genres(csv.given_cell("label"))
                               : Row{csv.filled_cell("label")};
}

// Every other column is a genre, unless it holds text or is named like a position, and is no
// track's label.
std::vector<std::string> genre_names(CsvReader& csv, Task task) {
  static const std::set<std::string> positions{"end", "frame", "index", "segment", "start", "time"};
  const bool has_rows = csv.next();
  std::vector<std::string> names;
  std::set<std::string> doubtful;
  for (size_t column = 0; column < csv.header().size(); ++column) {
    const std::string& name = csv.header()[column];
    const std::string lowered = name_key(name);
    // pandas and R leave their index without a name, and it is "Unnamed: 0" after a round trip.
    const bool is_index = name.empty() || lowered.starts_with("unnamed:");
    if (is_index || lowered == "track" || lowered == "label" || lowered == "fold") continue;
    names.push_back(name);
    if (has_rows && (positions.contains(lowered) || !csv.try_number(column)))
      doubtful.insert(lowered);
  }
  for (bool more = has_rows; more && !doubtful.empty(); more = csv.next()) {
    for (const std::string& label : read_labels(csv, task)) doubtful.erase(name_key(label));
  }
  std::erase_if(names, [&](const std::string& name) { return doubtful.contains(name_key(name)); });
  if (!doubtful.empty())
    log_info("ignoring the columns {}, which are not genres",
             list_some({doubtful.begin(), doubtful.end()}));
  csv.rewind();
  return names;
}

GenreColumns find_genres(const CsvReader& csv, std::vector<std::string> names,
                         const fs::path& path) {
  GenreColumns genres{std::move(names), {}, {}};
  if (genres.names.size() < 2 || genres.names.size() > class_limit) {
    throw InputError(
        "{} needs one column of probabilities for each of 2 to {} genres, beside track and label.",
        path.string(), class_limit);
  }
  std::ranges::sort(genres.names);
  for (const std::string& name : genres.names) {
    genres.by_lowered_name[name_key(name)] = static_cast<int>(genres.columns.size());
    genres.columns.push_back(csv.find_column(name).value_or(0));
  }
  return genres;
}

std::vector<int> find_labels(const CsvReader& csv, const GenreColumns& genres, Task task) {
  std::set<int> labels;
  for (const std::string& name : read_labels(csv, task)) {
    const auto genre = genres.by_lowered_name.find(name_key(name));
    if (genre == genres.by_lowered_name.end()) {
      throw InputError(
          "{}: the label \"{}\" has no column. The genres are {}.{}", csv.where(), name,
          list_some(genres.names, 20),
          split_genres(name).size() > 1 ? " If it lists several, give --multi-label." : "");
    }
    labels.insert(genre->second);
  }
  return {labels.begin(), labels.end()};
}

// The scores of tags need only rank the tracks.
void read_probabilities(const CsvReader& csv, const GenreColumns& genres, Task task,
                        std::vector<double>& probabilities) {
  for (size_t index = 0; index < probabilities.size(); ++index) {
    probabilities[index] = csv.number(genres.columns[index]);
    if (task == Task::tagging ? std::abs(probabilities[index]) > 1e30
                              : probabilities[index] < 0 || probabilities[index] > 1.001) {
      throw InputError("{}, column {}: {} is not a probability from 0 to 1.", csv.where(),
                       genres.names[index], probabilities[index]);
    }
  }
  // Wide enough for values rounded to two places.
  const double sum = std::accumulate(probabilities.begin(), probabilities.end(), 0.0);
  if (task == Task::single_label && std::abs(sum - 1) > 0.1) {
    throw InputError("{}: the probabilities add up to {:.3g}, not 1. Is a genre's column missing?",
                     csv.where(), sum);
  }
}

int read_fold(const CsvReader& csv, std::optional<size_t> column) {
  if (!column) return 1;
  const double fold = csv.number(*column);
  if (fold < 0 || fold > 1000 || fold != std::floor(fold)) {
    throw InputError("{}: the fold must be a whole number from 0 to 1000.", csv.where());
  }
  return static_cast<int>(fold);
}

}  // namespace

Evaluation read_segments_csv(const fs::path& path, Task task) {
  CsvReader csv(path, {"track", "label"});
  const GenreColumns genres = find_genres(csv, genre_names(csv, task), path);
  const std::optional<size_t> fold_column = csv.find_column("fold");
  struct Seen {
    Ballot ballot;
    std::vector<int> labels;
    std::string as_written;
  };
  std::map<std::pair<int, std::string>, Seen> tracks;
  std::vector<double> probabilities(genres.names.size());
  while (csv.next()) {
    const std::vector<int> labels = find_labels(csv, genres, task);
    const std::pair key{read_fold(csv, fold_column), csv.filled_cell("track")};
    auto track = tracks.find(key);
    if (track == tracks.end())
      track =
          tracks.emplace(key, Seen{Ballot(genres.names.size()), labels, csv.cell("label")}).first;
    if (track->second.labels != labels) {
      throw InputError("{}: {} has the label {} here and {} above.", csv.where(), key.second,
                       csv.cell("label"), track->second.as_written);
    }
    read_probabilities(csv, genres, task, probabilities);
    track->second.ballot.add(probabilities);
  }
  if (tracks.empty()) throw InputError("{} has no rows of segments.", path.string());
  std::vector<FoldOutcome> folds;
  for (const auto& [key, track] : tracks) {
    if (folds.empty() || folds.back().fold != key.first)
      folds.push_back({.classes = genres.names, .task = task, .fold = key.first});
    folds.back().add(key.second, track.labels, track.ballot);
  }
  return {std::move(folds), ""};
}

}  // namespace mgc
