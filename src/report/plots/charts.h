#pragma once

// The kinds of chart that a report draws. They know nothing of results, and each returns SVG.

#include <algorithm>
#include <optional>

#include "report/plots/svg.h"

namespace mgc {

struct Sample {
  double x = 0;
  double y = 0;
  /// Half the length of its error bar.
  double error = 0;
  bool marked = true;

  // Only percentages have error bars.
  [[nodiscard]] double low() const { return error > 0 ? std::max(y - error, 0.0) : y; }
  [[nodiscard]] double high() const { return error > 0 ? std::min(y + error, 100.0) : y; }
};

struct Series {
  /// For the legend, which leaves out an empty one.
  std::string name;
  size_t colour = 0;
  std::vector<Sample> samples;
  bool dashed = false;
};

struct Tick {
  double value = 0;
  std::string label;
};

/// A dashed line across a chart.
struct Baseline {
  std::string name;
  size_t colour = 0;
  double y = 0;
};

struct LineChart {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<Series> series;
  /// If empty, round whole numbers are chosen.
  std::vector<Tick> x_ticks;
  Point size{520, 300};
  /// Pixels by which series are set apart, so that their error bars do not hide each other.
  double spread = 0;
  std::vector<Baseline> baselines;
};
std::string draw(const LineChart& chart);

/// A row for each category, in which each series has a dot. A sample's x is its row.
struct DotChart {
  std::string title;
  std::string value_label;
  std::vector<std::string> rows;
  std::vector<Series> series;
};
std::string draw(const DotChart& chart);

/// Points with no scale, since only their nearness means anything.
std::string draw_scatter(const std::string& title, const std::vector<Series>& all);

struct HeatMap {
  std::string title;
  std::string row_label;
  std::string column_label;
  std::vector<std::string> rows;
  std::vector<std::string> columns;
  /// In %, by row. Nothing leaves a cell blank.
  std::vector<std::vector<std::optional<double>>> values;
};
std::string draw(HeatMap map);

struct Dendrogram {
  struct Merge {
    /// A leaf, or the number of leaves plus an earlier merge.
    size_t first = 0;
    size_t second = 0;
    double height = 0;
  };

  std::string title;
  std::string height_label;
  std::vector<std::string> leaves;
  /// Ascending, up to the root.
  std::vector<Merge> merges;
  /// The tree is cut where this many clusters are left.
  size_t clusters = 0;
};
std::string draw(const Dendrogram& tree);

/// Spectrograms side by side, on one scale.
struct Spectrograms {
  struct Panel {
    std::string title;
    /// In dB, [frames, bands].
    std::vector<float> values;
  };

  std::string title;
  std::vector<Panel> panels;
  size_t bands = 0;
  double seconds = 0;
  double highest_hertz = 0;
};
std::string draw(const Spectrograms& picture);

struct Bar {
  std::string label;
  /// From 0 to 1.
  double share = 0;
  std::string remark;
};
std::string draw_bars(const std::string& title, const std::vector<Bar>& bars);

}  // namespace mgc
