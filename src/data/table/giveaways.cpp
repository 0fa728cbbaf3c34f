#include "data/table/giveaways.h"

#include <algorithm>

namespace mgc {
namespace {

/// Two things that are known of each row, as numbers.
using Pairs = std::vector<std::pair<float, float>>;

// The pairs with one first number, in turn.
template <typename Visit>
void for_each_run(const Pairs& sorted, Visit visit) {
  for (auto first = sorted.begin(); first != sorted.end();) {
    const auto end = std::find_if(first, sorted.end(),
                                  [&](const auto& row) { return row.first != first->first; });
    visit(std::span(std::exchange(first, end), end));
  }
}

double largest(const std::map<float, double>& counts) {
  return std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; })->second;
}

// Whether the first of each pair tells the second. That is so if it spares 98% of the mistakes that
// the commonest second would make (Goodman and Kruskal's lambda), over enough repeated firsts.
bool determines(Pairs rows) {
  std::ranges::sort(rows);
  std::map<float, double> totals;
  double mistakes = 0;
  double firsts = 0;
  for_each_run(rows, [&](auto run) {
    std::map<float, double> counts;
    for (const auto& [first, second] : run) {
      ++counts[second];
      ++totals[second];
    }
    mistakes += static_cast<double>(run.size()) - largest(counts);
    ++firsts;
  });
  const auto all = static_cast<double>(rows.size());
  const double blind_mistakes = all - largest(totals);
  return all >= std::max(10.0, 3 * firsts) && blind_mistakes >= 3 &&
         mistakes <= 0.02 * blind_mistakes;
}

/// A column's numbers with their rows' labels, in ascending order.
class Values {
 public:
  Values(const ColumnProfile& column, const std::vector<int>& labels) {
    for (size_t row = 0; row < labels.size(); ++row) {
      if (!std::isnan(column.cells[row])) rows_.emplace_back(column.cells[row], labels[row]);
    }
    std::ranges::sort(rows_);
    for_each_run(rows_, [&](auto run) {
      const auto size = static_cast<double>(run.size());
      if (distinct_++ > 0) step_ = std::min<double>(step_, run[0].first - (&run[0] - 1)->first);
      equal_pairs_ += size * (size - 1) / 2;
      commonest_ = std::max(commonest_, size);
    });
  }

  [[nodiscard]] const Pairs& rows() const { return rows_; }
  [[nodiscard]] double count() const { return static_cast<double>(rows_.size()); }
  [[nodiscard]] double distinct() const { return distinct_; }
  [[nodiscard]] double span() const { return double{rows_.back().first} - rows_.front().first; }
  [[nodiscard]] double commonest_share() const { return commonest_ / count(); }

  /// Measures that lay as close together would often be equal. An index hands out each number once.
  [[nodiscard]] bool avoids_repeats() const {
    const double expected = count() * (count() - 1) / 2 / (span() / step_ + 1);
    return expected >= 7 && 10 * equal_pairs_ <= expected;
  }

  /// As in a sample from a table that was sorted by genre: the genres follow each other, with no
  /// more room between two than within one.
  [[nodiscard]] bool runs_through_genres(double genres) const {
    const double widest = span() / count() * (std::log(count()) + 7);
    double changes = 0;
    for (size_t row = 1; row < rows_.size(); ++row) {
      if (rows_[row].first - rows_[row - 1].first > widest) return false;
      if (rows_[row].second != rows_[row - 1].second) ++changes;
    }
    return changes < genres && count() >= 5 * genres && distinct_ >= 0.95 * count();
  }

 private:
  Pairs rows_;
  double distinct_ = 0;
  double step_ = HUGE_VAL;
  double equal_pairs_ = 0;
  double commonest_ = 0;
};

// A count survives some rows being removed, repeated or moved, and may start again in each genre. A
// measure that the table is sorted by rises too, but seldom has about one value for each row.
bool counts_in_order(const std::vector<float>& cells, const Values& values) {
  double rises = 1;
  double steps = 1;
  for (size_t row = 1; row < cells.size(); ++row) {
    if (cells[row] > cells[row - 1]) ++rises;
    if (cells[row] == cells[row - 1] + 1) ++steps;
  }
  const double count = values.count();
  const double span = values.span() + 1;
  return steps >= 0.9 * count || (span == count && values.distinct() == count) ||
         (rises >= 0.9 * count && 2 * span >= count && span <= 10 * count);
}

}  // namespace

std::string find_giveaway(const ColumnProfile& column, const std::vector<int>& labels) {
  if (column.filled < 10) return "";
  const Values values(column, labels);
  const double genres = std::ranges::max(labels) + 1;
  const bool is_whole = column.is_numeric() && !column.has_fractions;
  if (column.is_numeric() && values.distinct() > 1 &&
      (values.avoids_repeats() ||
       (is_whole && (counts_in_order(column.cells, values) || values.runs_through_genres(genres)))))
    return row_count_use;

  if (3 * values.distinct() <= values.count()) {
    // A mark for one genre may leave the other rows empty, and a code may be missing in a few.
    for (const bool empty_counts : {false, true}) {
      Pairs by_label;
      for (size_t row = 0; row < labels.size(); ++row) {
        const bool is_empty = std::isnan(column.cells[row]);
        if (empty_counts || !is_empty)
          by_label.emplace_back(labels[row], is_empty ? INFINITY : column.cells[row]);
      }
      if (determines(std::move(by_label))) return recoded_label_use;
    }
    // Such as a subgenre. A measure may part the genres too, but leaves numbers between them
    // unused.
    const bool is_code =
        !column.is_numeric() || (is_whole && values.distinct() > 0.9 * values.span());
    if (is_code && determines(values.rows())) return recoded_label_use;
  }
  const bool counts_samples = is_whole && values.rows().front().first >= 10'000 &&
                              values.distinct() > 1 && values.commonest_share() >= 0.2;
  return counts_samples && is_nearly_constant(column) ? file_property_use : "";
}

bool is_nearly_constant(const ColumnProfile& column) {
  std::vector<float> numbers = column.cells;
  std::erase_if(numbers, [](float number) { return std::isnan(number); });
  if (!column.is_numeric()) return false;
  const auto middle = numbers.begin() + std::ssize(numbers) / 2;
  std::ranges::nth_element(numbers, middle);
  const auto near = std::ranges::count_if(
      numbers, [&](float number) { return std::abs(number - *middle) <= 0.05 * *middle; });
  return 10 * near >= 9 * std::ssize(numbers);
}

}  // namespace mgc
