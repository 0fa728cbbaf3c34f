#include "mgc/data/audit.h"

#include <cmath>

#include "data/relations/artists.h"
#include "mgc/audio/levels.h"
#include "mgc/core/parallel.h"
#include "mgc/core/progress.h"
#include "mgc/data/relations.h"
#include "mgc/data/screening.h"
#include "mgc/data/track_list.h"
#include "mgc/io/csv.h"
#include "mgc/io/outputs.h"

namespace mgc {
namespace {

constexpr const char* duplicates_file = "duplicates.csv";
constexpr const char* manifest_file = "manifest.csv";
constexpr double tolerated_clipping = 0.001;

Json describe_duplicates(const std::vector<Track>& tracks, const std::vector<Levels>& levels) {
  std::map<std::string, size_t> first_with;
  std::map<std::pair<size_t, size_t>, std::optional<double>> shifts;  // nothing if identical
  for (size_t index = 0; index < tracks.size(); ++index) {
    const auto [first, added] = first_with.emplace(tracks[index].audio.recording, index);
    if (!added) shifts[{first->second, index}] = std::nullopt;
  }
  for (const auto& [recording, index] : first_with) {
    for (const auto& [other, shift] : tracks[index].audio.repeats.value_or(Repeats())) {
      if (index < first_with.at(other)) shifts[{index, first_with.at(other)}] = shift;
    }
  }
  Json duplicates = Json::array();
  for (const auto& [pair, shift] : shifts) {
    const auto [first, second] = pair;
    const double decibels = shift ? 10 * std::log10(levels[second].power / levels[first].power) : 0;
    // Some decoders keep a codec's delay of a few hundredths of a second.
    const char* kind = !shift                     ? "identical"
                       : std::abs(*shift) > 0.15  ? "shifted"
                       : std::abs(decibels) > 1.5 ? "level"
                                                  : "re-encoded";
    duplicates.push_back({{"track_a", tracks[first].id},
                          {"track_b", tracks[second].id},
                          {"kind", kind},
                          {"shift_seconds", shift.value_or(0)},
                          {"level_db", std::round(10 * decibels) / 10},
                          {"label_a", tracks[first].label},
                          {"label_b", tracks[second].label},
                          {"conflict", tracks[first].label != tracks[second].label}});
  }
  return duplicates;
}

}  // namespace

Audit::Audit(Dataset dataset) : dataset_(std::move(dataset)) {
  set_bad_tracks_aside(dataset_, {});
  const std::vector<Track>& tracks = dataset_.tracks;
  std::vector<Levels> levels(tracks.size());
  Progress progress("measuring levels", std::ssize(tracks));
  parallel_for(std::ssize(tracks), [&](int64_t index) {
    levels[index] = measure_levels(*open_audio(tracks[index].source));
    progress.advance();
  });
  findings_ = {{"tracks", tracks.size() + dataset_.skipped.size()},
               {"unreadable", Json::array()},
               {"silent", Json::array()},
               {"clipped", Json::array()},
               {"duplicates", describe_duplicates(tracks, levels)}};
  for (const Track& track : dataset_.skipped)
    findings_["unreadable"].push_back({{"track", track.id}, {"reason", track.fault}});
  for (size_t index = 0; index < tracks.size(); ++index) {
    if (levels[index].is_silent()) {
      findings_["silent"].push_back({{"track", tracks[index].id}, {"peak", levels[index].peak}});
    } else if (levels[index].clipped > tolerated_clipping) {
      findings_["clipped"].push_back(
          {{"track", tracks[index].id}, {"share", levels[index].clipped}});
    }
  }
}

void Audit::require_replaceable(const fs::path& folder, const std::vector<fs::path>& inputs) {
  require_no_input(folder / manifest_file, inputs);
  mgc::require_replaceable(folder / duplicates_file,
                           {"a list of duplicates", begins_like("track_a,track_b,kind\n")});
  // A manifest of the user's own may have the same columns.
  const auto is_own = [&](const fs::path& file) {
    return fs::exists(folder / duplicates_file) &&
           begins_like("path,label,group,split(,artist)?\n")(file);
  };
  mgc::require_replaceable(folder / manifest_file, {"an audit's manifest", is_own});
}

void Audit::write(const fs::path& folder) const {
  const Row columns{"track_a", "track_b", "kind"};
  std::string duplicates = csv_line(columns);
  for (const Json& pair : findings_.at("duplicates"))
    duplicates += csv_line({pair.at(columns[0]), pair.at(columns[1]), pair.at(columns[2])});

  // A family takes the name of a group in it, or else of its first track.
  const std::vector<size_t> families = Relations(dataset_).families();
  std::vector<std::string> names(families.size());
  for (size_t index = 0; index < families.size(); ++index) {
    const std::string& group = dataset_.tracks[index].group;
    if (names[families[index]].empty() && !is_placeholder(group)) names[families[index]] = group;
  }
  for (size_t index = 0; index < families.size(); ++index) {
    if (families[index] != index && names[families[index]].empty())
      names[families[index]] = dataset_.tracks[families[index]].id;
  }
  std::vector<Track> listed = dataset_.tracks;
  for (size_t index = 0; index < families.size(); ++index) {
    Track& track = listed[index];
    // The file's own name stays, even if it is a link.
    track.source = (fs::relative(fs::absolute(track.source).parent_path(), fs::absolute(folder)) /
                    track.source.filename())
                       .lexically_normal();
    track.group = names[families[index]];
  }
  write_file(folder / duplicates_file, duplicates);
  write_file(folder / manifest_file, manifest_of(listed));
}

}  // namespace mgc
