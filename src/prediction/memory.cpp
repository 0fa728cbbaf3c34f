#include "prediction/memory.h"

#include <cmath>

#include "mgc/dsp/descriptors.h"

namespace mgc {
namespace {

using Rows = Predictor::Rows;

// At least one.
std::span<const float> last_rows(std::span<const float> values, size_t width, double share) {
  const auto rows =
      static_cast<double>(values.size() / width);  // NOLINT(bugprone-integer-division)
  return values.last(width * static_cast<size_t>(std::max(1.0, std::round(rows * share))));
}

/// For a head whose segments vote. Each second weighs the same.
class Votes : public StreamMemory {
 public:
  explicit Votes(const Predictor& predictor)
      : predictor_(predictor), empty_(predictor.classes().size()) {}

  void add_newest(Rows rows, double context, double seconds) override {
    newest_.add(vote_on(predictor_, std::move(rows), seconds / context), seconds);
  }

  void replace_open(Rows rows, double seconds) override {
    open_ = newest_ = Stretch{empty_};
    open_.add(vote_on(predictor_, std::move(rows)), seconds);
  }

  void settle() override {
    settled_.add(open_.votes, open_.seconds);
    open_ = newest_ = Stretch{empty_};
  }

  [[nodiscard]] Ballot ballot() const override {
    Stretch all = settled_;
    for (const Stretch* stretch : {&open_, &newest_}) all.add(stretch->votes, stretch->seconds);
    return all.votes;
  }

 private:
  struct Stretch {
    Ballot votes;
    double seconds = 0;

    void add(const Ballot& more, double length) {
      votes.add(more, length);
      seconds += length;
    }
  };

  const Predictor& predictor_;
  Ballot empty_;
  Stretch settled_{empty_};
  Stretch open_{empty_};
  Stretch newest_{empty_};
};

/// For a head that reads a whole track. Of a long stream it keeps evenly spaced rows, whose mean,
/// deviation and course are those of all.
class KeptRows : public StreamMemory {
 public:
  explicit KeptRows(const Predictor& predictor) : predictor_(predictor) {
    for (const Predictor::Part& part : predictor.parts()) parts_.push_back({part});
  }

  void add_newest(Rows rows, double context, double seconds) override {
    for (size_t index = 0; Held& part : parts_)
      part.append(part.newest, rows[index++], seconds / context, seconds);
  }

  void replace_open(Rows rows, double seconds) override {
    for (size_t index = 0; Held& part : parts_) {
      part.open.clear();
      part.newest.clear();
      part.append(part.open, rows[index++], 1, seconds);
    }
  }

  void settle() override {
    for (Held& part : parts_) {
      part.add_thinned(part.settled, part.open, part.stride);
      for (; part.settled.size() > most_settled_rows * part.width; part.stride *= 2)
        part.add_thinned(part.settled, std::exchange(part.settled, {}), 2);
      part.open.clear();
      part.newest.clear();
    }
  }

  [[nodiscard]] Ballot ballot() const override {
    Rows rows;
    for (const Held& part : parts_) {
      std::vector<float>& own = rows.emplace_back(part.settled);
      part.add_thinned(own, part.open, part.stride);
      part.add_thinned(own, part.newest, part.stride);
      if (part.is_summary) own = dsp::merge_descriptors(own);
    }
    return vote_on(predictor_, std::move(rows));
  }

 private:
  static constexpr size_t most_settled_rows = 2048;

  struct Held : Predictor::Part {
    std::vector<float> settled;
    std::vector<float> open;
    std::vector<float> newest;
    /// One in this many rows counts.
    size_t stride = 1;

    // A summary stands once for each second, so that all rows weigh the same.
    void append(std::vector<float>& to, std::span<const float> rows, double share,
                double seconds) const {
      if (!is_in_order) return add_thinned(to, rows, static_cast<size_t>(std::lround(1 / share)));
      for (int copies = is_summary ? static_cast<int>(std::ceil(seconds)) : 1; copies > 0; --copies)
        add_thinned(to, last_rows(rows, width, share), 1);
    }

    void add_thinned(std::vector<float>& to, std::span<const float> rows, size_t step) const {
      for (size_t at = 0; at < rows.size(); at += step * width)
        std::ranges::copy(rows.subspan(at, width), std::back_inserter(to));
    }
  };

  const Predictor& predictor_;
  std::vector<Held> parts_;
};

}  // namespace

std::unique_ptr<StreamMemory> StreamMemory::make(const Predictor& predictor) {
  if (predictor.reads_whole_tracks()) return std::make_unique<KeptRows>(predictor);
  return std::make_unique<Votes>(predictor);
}

Ballot vote_on(const Predictor& predictor, Rows rows, double share) {
  const size_t classes = predictor.classes().size();
  const std::vector<float> probabilities = predictor.judge(std::move(rows));
  Ballot ballot(classes);
  ballot.add(last_rows(probabilities, classes, predictor.parts().front().is_in_order ? share : 1));
  return ballot;
}

}  // namespace mgc
