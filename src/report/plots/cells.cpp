// The charts that print their values, and so need no scale.

#include <fmt/format.h>

#include <algorithm>

#include "report/plots/charts.h"

namespace mgc {

namespace {

// The name of many merged genres would crowd out the cells.
std::string shortened(const std::string& name) {
  const size_t cut = name.find(" + ", 24);
  return cut == std::string::npos || name.size() < 44 ? name : name.substr(0, cut) + " + …";
}

}  // namespace

std::string draw(HeatMap map) {
  for (auto* names : {&map.rows, &map.columns})
    std::ranges::transform(*names, names->begin(), shortened);
  // With many genres the cells shrink, and only their shade is left.
  const bool roomy = map.columns.size() <= 30;
  const double size = roomy ? 12 : 9;
  const Point cell = roomy ? Point{32, 26} : Point{11, 11};
  const double slant = 0.72 * widest(map.columns, size);
  const double left = std::max((map.row_label.empty() ? 16 : 34) + widest(map.rows, size), slant);
  const Point extent{cell.x * static_cast<double>(map.columns.size()),
                     cell.y * static_cast<double>(map.rows.size())};
  const double bottom = title_height + extent.y;
  Svg svg(left + extent.x + 12, bottom + slant + 42);
  for (size_t row = 0; row < map.rows.size(); ++row) {
    const double top = title_height + cell.y * static_cast<double>(row);
    svg.text({left - 6, top + cell.y / 2}, map.rows[row], {.anchor = Anchor::end, .size = size});
    for (size_t column = 0; column < map.columns.size(); ++column) {
      const std::optional<double> value = map.values[row][column];
      if (!value) continue;
      const double x = left + cell.x * static_cast<double>(column);
      svg.box({x, top}, cell, shade(*value / 100));
      if (!roomy) continue;
      svg.text({x + cell.x / 2, top + cell.y / 2},
               *value > 0 && *value < 1 ? "<1" : fmt::format("{:.0f}", *value),
               {.anchor = Anchor::middle, .size = 11, .colour = *value > 60 ? "#fff" : "#222"});
    }
  }
  const double right = left + extent.x;
  svg.line({{left, title_height},
            {right, title_height},
            {right, bottom},
            {left, bottom},
            {left, title_height}},
           "#bbb");
  for (size_t column = 0; column < map.columns.size(); ++column) {
    svg.text({left + cell.x * (static_cast<double>(column) + 0.5), bottom + 9}, map.columns[column],
             {.anchor = Anchor::end, .size = size, .angle = -45});
  }
  svg.text({left + extent.x / 2, bottom + slant + 28}, map.column_label,
           {.anchor = Anchor::middle});
  if (!map.row_label.empty())
    svg.text({12, title_height + extent.y / 2}, map.row_label,
             {.anchor = Anchor::middle, .angle = -90});
  return svg.finish(map.title);
}

std::string draw_bars(const std::string& title, const std::vector<Bar>& bars) {
  constexpr double row_height = 21;
  constexpr double length = 260;
  double left = 0;
  double remarks = 0;
  for (const Bar& bar : bars) {
    left = std::max(left, 16 + text_width(bar.label));
    remarks = std::max(remarks, 16 + text_width(bar.remark));
  }
  Svg svg(left + length + remarks,
          title_height + row_height * static_cast<double>(bars.size()) + 8);
  double middle = title_height + row_height / 2;
  for (const Bar& bar : bars) {
    svg.text({left - 8, middle}, bar.label, {.anchor = Anchor::end});
    svg.box({left, middle - 7}, {length, 14}, "#eee");
    svg.box({left, middle - 7}, {length * bar.share, 14}, series_colour(0));
    svg.text({left + length + 8, middle}, bar.remark);
    middle += row_height;
  }
  return svg.finish(title);
}

}  // namespace mgc
