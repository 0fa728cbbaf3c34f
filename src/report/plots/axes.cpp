// The charts that have a scale.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/plots/charts.h"

namespace mgc {
namespace {

constexpr std::string_view grid_colour = "#e4e4e4";
constexpr std::string_view axis_colour = "#444";
constexpr double legend_row = 18;

struct Extent {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
};

// About five, at 1, 2 or 5 times a power of ten, from at or below the range to at or above it.
std::vector<Tick> round_ticks(const Extent& range, double least_step) {
  const double rough = std::max((range.high - range.low) / 7, least_step);
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double step = power * (rough <= power       ? 1
                               : rough <= 2 * power ? 2
                               : rough <= 5 * power ? 5
                                                    : 10);
  const int decimals = std::max(0, -static_cast<int>(std::floor(std::log10(step))));
  std::vector<Tick> ticks;
  const double first = std::floor(range.low / step);
  for (int index = 0; index < 20 && (index < 2 || ticks.back().value < range.high); ++index) {
    const double value = (first + index) * step;
    ticks.push_back({value, fmt::format("{:.{}f}", value, decimals)});
  }
  return ticks;
}

struct Scale {
  std::vector<Tick> ticks;
  double from = 0;
  double to = 0;

  double operator()(double value) const {
    const double span = ticks.back().value - ticks.front().value;
    return std::lerp(from, to, span > 0 ? (value - ticks.front().value) / span : 0.5);
  }
};

Extent y_range(const std::vector<Series>& all) {
  Extent range;
  for (const Series& series : all) {
    for (const Sample& sample : series.samples) {
      range.include(sample.low());
      range.include(sample.high());
    }
  }
  return range;
}

std::vector<std::string> legend_names(const std::vector<Series>& all) {
  std::vector<std::string> names;
  for (const Series& series : all) {
    if (!series.name.empty()) names.push_back(series.name);
  }
  return names;
}

Point legend_size(const std::vector<Series>& all) {
  const std::vector<std::string> names = legend_names(all);
  return {names.empty() ? 12 : 52 + widest(names), legend_row * static_cast<double>(names.size())};
}

void draw_legend(Svg& svg, const std::vector<Series>& all, Point at, bool lines) {
  for (const Series& series : all) {
    if (series.name.empty()) continue;
    if (lines)
      svg.line({{at.x + 14, at.y}, {at.x + 38, at.y}}, series_colour(series.colour), 1.5,
               series.dashed);
    if (!series.dashed) svg.marker({at.x + 26, at.y}, series.colour);
    svg.text({at.x + 44, at.y}, series.name);
    at.y += legend_row;
  }
}

// Along the bottom of a chart of rows.
void draw_value_axis(Svg& svg, const Scale& x, double bottom, const std::string& label) {
  for (const Tick& tick : x.ticks) {
    svg.line({{x(tick.value), title_height}, {x(tick.value), bottom}}, grid_colour);
    svg.text({x(tick.value), bottom + 14}, tick.label, {.anchor = Anchor::middle, .size = 11});
  }
  svg.line({{x.from, bottom}, {x.to, bottom}}, axis_colour);
  svg.text({(x.from + x.to) / 2, bottom + 34}, label, {.anchor = Anchor::middle});
}

void draw_error_bar(Svg& svg, Point from, Point to, std::string_view colour) {
  const Point cap = from.x == to.x ? Point{2.5, 0} : Point{0, 2.5};
  svg.line({from, to}, colour);
  for (const Point end : {from, to})
    svg.line({{end.x - cap.x, end.y - cap.y}, {end.x + cap.x, end.y + cap.y}}, colour);
}

}  // namespace

std::string draw(const LineChart& chart) {
  constexpr double left = 58;
  const double right = left + chart.size.x;
  const double bottom = title_height + chart.size.y;
  Extent across;
  for (const Series& series : chart.series) {
    for (const Sample& sample : series.samples) across.include(sample.x);
  }
  const Scale x{chart.x_ticks.empty() ? round_ticks(across, 1) : chart.x_ticks, left + 14,
                right - 14};
  std::vector<Series> named = chart.series;
  for (const Baseline& baseline : chart.baselines)
    named.push_back({baseline.name, baseline.colour, {{0, baseline.y}}, /*dashed=*/true});
  const Scale y{round_ticks(y_range(named), 0.001), bottom, title_height + 4};
  const Point legend = legend_size(named);
  Svg svg(right + legend.x, std::max(bottom + 46, title_height + legend.y + 8));
  for (const Tick& tick : y.ticks) {
    svg.line({{left, y(tick.value)}, {right, y(tick.value)}}, grid_colour);
    svg.text({left - 6, y(tick.value)}, tick.label, {.anchor = Anchor::end, .size = 11});
  }
  for (const Tick& tick : x.ticks) {
    svg.line({{x(tick.value), bottom}, {x(tick.value), bottom + 4}}, axis_colour);
    svg.text({x(tick.value), bottom + 14}, tick.label, {.anchor = Anchor::middle, .size = 11});
  }
  svg.line({{left, y.to}, {left, bottom}, {right, bottom}}, axis_colour);
  svg.text({(left + right) / 2, bottom + 34}, chart.x_label, {.anchor = Anchor::middle});
  svg.text({12, (y.to + bottom) / 2}, chart.y_label, {.anchor = Anchor::middle, .angle = -90});
  for (const Baseline& baseline : chart.baselines)
    svg.line({{left, y(baseline.y)}, {right, y(baseline.y)}}, series_colour(baseline.colour), 1.5,
             /*dashed=*/true);
  const auto count = static_cast<double>(chart.series.size());
  double shift = -chart.spread * (count - 1) / count / 2;
  for (const Series& series : chart.series) {
    const std::string_view colour = series_colour(series.colour);
    std::vector<Point> points;
    points.reserve(series.samples.size());
    for (const Sample& sample : series.samples)
      points.push_back({x(sample.x) + shift, y(sample.y)});
    svg.line(points, colour, 1.5, series.dashed);
    for (const Sample& sample : series.samples) {
      const double at = x(sample.x) + shift;
      if (sample.error > 0)
        draw_error_bar(svg, {at, y(sample.low())}, {at, y(sample.high())}, colour);
      if (sample.marked) svg.marker({at, y(sample.y)}, series.colour);
    }
    shift += chart.spread / count;
  }
  draw_legend(svg, named, {right, title_height + 10}, true);
  return svg.finish(chart.title);
}

std::string draw(const DotChart& chart) {
  constexpr double step = 10;
  const double row_height = step * static_cast<double>(chart.series.size() + 1) + 4;
  const double left = 20 + widest(chart.rows);
  const double right = left + 460;
  const double bottom = title_height + row_height * static_cast<double>(chart.rows.size());
  const Scale x{round_ticks(y_range(chart.series), 0.5), left, right};
  const Point legend = legend_size(chart.series);
  Svg svg(right + legend.x, std::max(bottom + 46, title_height + legend.y + 8));
  for (size_t row = 0; row < chart.rows.size(); ++row) {
    const double top = title_height + row_height * static_cast<double>(row);
    if (row % 2 == 0) svg.box({left, top}, {right - left, row_height}, "#f5f5f5");
    svg.text({left - 8, top + row_height / 2}, chart.rows[row], {.anchor = Anchor::end});
  }
  draw_value_axis(svg, x, bottom, chart.value_label);
  double offset = 2;
  for (const Series& series : chart.series) {
    offset += step;
    for (const Sample& sample : series.samples) {
      const double at = title_height + row_height * sample.x + offset;
      if (sample.error > 0)
        draw_error_bar(svg, {x(sample.low()), at}, {x(sample.high()), at},
                       series_colour(series.colour));
      svg.marker({x(sample.y), at}, series.colour);
    }
  }
  draw_legend(svg, chart.series, {right, title_height + 10}, false);
  return svg.finish(chart.title);
}

std::string draw_scatter(const std::string& title, const std::vector<Series>& all) {
  constexpr double side = 380;
  Extent across;
  for (const Series& series : all) {
    for (const Sample& sample : series.samples) across.include(sample.x);
  }
  const Extent up = y_range(all);
  const Scale x{{{across.low}, {across.high}}, 16, side};
  const Scale y{{{up.low}, {up.high}}, title_height + side - 8, title_height + 8};
  const Point legend = legend_size(all);
  Svg svg(side + 8 + legend.x, title_height + std::max(side, legend.y) + 8);
  svg.line({{8, title_height},
            {side + 8, title_height},
            {side + 8, title_height + side},
            {8, title_height + side},
            {8, title_height}},
           "#bbb");
  for (const Series& series : all) {
    for (const Sample& sample : series.samples)
      svg.marker({x(sample.x), y(sample.y)}, series.colour, 0.7);
  }
  draw_legend(svg, all, {side + 8, title_height + 10}, false);
  return svg.finish(title);
}

std::string draw(const Dendrogram& tree) {
  constexpr double row_height = 15;
  const size_t leaves = tree.leaves.size();
  const size_t made = leaves - tree.clusters;
  const double left = 20 + widest(tree.leaves, 11);
  const double bottom = title_height + row_height * static_cast<double>(leaves);
  const Scale x{round_ticks({0, tree.merges.back().height}, 1e-6), left, left + 480};
  Svg svg(x.to + 24, bottom + 46);
  draw_value_axis(svg, x, bottom, tree.height_label);

  // From the root down: the leaves get their rows, and each cluster below the cut its colour.
  std::vector<Point> places(leaves + tree.merges.size());
  std::vector<std::string_view> colours(places.size(), "#999");
  double top = title_height;
  size_t used_colours = 0;
  for (std::vector<std::pair<size_t, bool>> stack{{places.size() - 1, false}}; !stack.empty();) {
    const auto [node, in_cluster] = stack.back();
    stack.pop_back();
    if (node < leaves) {
      places[node] = {left, top + row_height / 2};
      top += row_height;
      svg.text({left - 6, places[node].y}, tree.leaves[node],
               {.anchor = Anchor::end, .size = 11, .colour = in_cluster ? colours[node] : "#222"});
      continue;
    }
    const bool merged = node - leaves < made;
    if (merged && !in_cluster) colours[node] = series_colour(used_colours++ % 4);
    for (const size_t child :
         {tree.merges[node - leaves].second, tree.merges[node - leaves].first}) {
      colours[child] = colours[node];
      stack.emplace_back(child, merged);
    }
  }
  for (size_t node = leaves; const auto& [first, second, height] : tree.merges) {
    const Point from = places[first];
    const Point to = places[second];
    places[node] = {x(height), (from.y + to.y) / 2};
    svg.line({from, {x(height), from.y}, {x(height), to.y}, to}, colours[node++], 1.5);
  }
  const double cut =
      x(((made > 0 ? tree.merges[made - 1].height : 0) + tree.merges[made].height) / 2);
  svg.line({{cut, title_height}, {cut, bottom}}, axis_colour, 1, true);
  return svg.finish(tree.title);
}

}  // namespace mgc
