#pragma once

#include "mgc/prediction/predictor.h"

namespace mgc {

/// What a stream has been heard to hold, in bounded memory. From the oldest on, that is blocks that
/// are settled, a stretch that was encoded in one piece as a file is, and single seconds that were
/// encoded with a short context.
class StreamMemory {
 public:
  static std::unique_ptr<StreamMemory> make(const Predictor& predictor);
  virtual ~StreamMemory() = default;

  /// `rows` are of the last `context` seconds, of which the last `seconds` are new.
  virtual void add_newest(Predictor::Rows rows, double context, double seconds) = 0;
  /// Replaces all that is not settled.
  virtual void replace_open(Predictor::Rows rows, double seconds) = 0;
  /// Settles what `replace_open` was last given, and forgets what came after it.
  virtual void settle() = 0;
  [[nodiscard]] virtual Ballot ballot() const = 0;
};

/// The votes of the segments in the last `share` of the audio that `rows` come from.
Ballot vote_on(const Predictor& predictor, Predictor::Rows rows, double share = 1);

}  // namespace mgc
