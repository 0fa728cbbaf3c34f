#pragma once
// Decisions along the length of audio.

#include "mgc/prediction/predictor.h"

namespace mgc {

struct Listening {
  /// Seconds that are encoded at a time, or 0 for 3 or a network's own clip.
  double context = 0;
  /// In a stream: after how many seconds a vote counts half. With 0 none fades.
  double half_life = 0;
};

/// Calls `announce` after each second of `stream`, with the seconds heard so far; and at its end,
/// if that adds audio or changes the genre.
void follow_stream(const Predictor& predictor, AudioStream& stream, const Listening& listening,
                   const std::function<void(double, const Decision&)>& announce);

/// A list with the `start`, `end` and decision of each stretch of a file, judged by itself.
Json draw_up_timeline(const Predictor& predictor, const HeardFile& file,
                      const Listening& listening);

}  // namespace mgc
