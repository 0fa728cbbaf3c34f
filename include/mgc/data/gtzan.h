#pragma once

#include <array>

#include "mgc/data/dataset.h"

namespace mgc {

/// Downloads GTZAN from the hub's dataset marsyas/gtzan, unpacks it into `out`, and returns the
/// folder of its genres.
fs::path fetch_gtzan(const fs::path& out);

inline constexpr std::array gtzan_genres{"blues", "classical", "country", "disco",  "hiphop",
                                         "jazz",  "metal",     "pop",     "reggae", "rock"};

/// For each track, the name of GTZAN's that its own holds, such as blues.00042; or nothing.
std::vector<std::string> gtzan_names(const std::vector<Track>& tracks);
/// For each track, a number that it shares with those of its artist in Sturm's index; or 0.
std::vector<int> gtzan_artists(const std::vector<Track>& tracks);

}  // namespace mgc
