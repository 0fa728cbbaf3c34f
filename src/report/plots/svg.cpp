#include "report/plots/svg.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "report/markup.h"

namespace mgc {
namespace {

std::string format_points(const std::vector<Point>& points) {
  std::string text;
  for (const Point& point : points)
    text += fmt::format("{}{:.1f},{:.1f}", text.empty() ? "" : " ", point.x, point.y);
  return text;
}

}  // namespace

void Svg::line(const std::vector<Point>& points, std::string_view colour, double width,
               bool dashed) {
  body_ +=
      fmt::format("<polyline points=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"{}\"{}/>\n",
                  format_points(points), colour, width, dashed ? " stroke-dasharray=\"4 3\"" : "");
}

void Svg::box(Point corner, Point size, std::string_view colour) {
  body_ += fmt::format(
      "<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" fill=\"{}\"/>\n",
      corner.x, corner.y, size.x, size.y, colour);
}

void Svg::boxes(const std::vector<std::pair<Point, Point>>& all, std::string_view colour) {
  std::string path;
  for (const auto& [corner, size] : all)
    path += fmt::format("M{:g} {:g}h{:g}v{:g}h{:g}z", corner.x, corner.y, size.x, size.y, -size.x);
  body_ +=
      fmt::format("<path d=\"{}\" fill=\"{}\" shape-rendering=\"crispEdges\"/>\n", path, colour);
}

void Svg::marker(Point centre, size_t series, double scale) {
  struct Polygon {
    int corners;
    double radius;
    double turn;
  };
  // A disc, a square, a triangle, a diamond and a triangle on its point. With ten colours, fifty
  // series differ.
  static constexpr std::array<Polygon, 5> shapes{
      {{12, 3.6, 0}, {4, 4.6, 0.5}, {3, 5, 0}, {4, 4.6, 0}, {3, 5, 0.5}}};
  const Polygon& shape = shapes.at((series + series / 10) % shapes.size());
  std::vector<Point> corners;
  for (int corner = 0; corner < shape.corners; ++corner) {
    const double angle = 2 * std::numbers::pi * (corner + shape.turn) / shape.corners;
    corners.push_back({centre.x + scale * shape.radius * std::sin(angle),
                       centre.y - scale * shape.radius * std::cos(angle)});
  }
  body_ += fmt::format("<polygon points=\"{}\" fill=\"{}\"/>\n", format_points(corners),
                       series_colour(series));
}

void Svg::text(Point at, std::string_view text, const TextStyle& style) {
  static constexpr std::array anchors{"start", "middle", "end"};
  body_ += fmt::format(
      "<text x=\"{:.1f}\" y=\"{:.1f}\" font-size=\"{}\" fill=\"{}\" "
      "text-anchor=\"{}\"{}{}>{}</text>\n",
      at.x, at.y + 0.35 * style.size, style.size, style.colour,
      anchors.at(static_cast<size_t>(style.anchor)), style.bold ? " font-weight=\"bold\"" : "",
      style.angle == 0
          ? ""
          : fmt::format(" transform=\"rotate({} {:.1f} {:.1f})\"", style.angle, at.x, at.y),
      escape_xml(text));
}

std::string Svg::finish(std::string_view title) {
  text({8, 16}, title, {.size = 13, .bold = true});
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0:.0f}\" height=\"{1:.0f}\" "
      "viewBox=\"0 0 {0:.0f} {1:.0f}\" role=\"img\" font-family=\"Helvetica, Arial, sans-serif\">\n"
      "<title>{2}</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{3}</svg>\n",
      std::max(width_, 16 + text_width(title, 14)), height_, escape_xml(title), body_);
}

std::string_view series_colour(size_t series) {
  // Okabe and Ito's palette, with purple, brown and grey for its yellow, which is too pale for
  // lines.
  static constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00",
                                      "#56b4e9", "#000000", "#7b3294", "#8c510a", "#999999"};
  return colours.at(series % colours.size());
}

std::string shade(double share) {
  const auto mix = [&](double dark) {
    return std::lround(std::lerp(255.0, dark, std::clamp(share, 0.0, 1.0)));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", mix(8), mix(69), mix(148));
}

double text_width(std::string_view text, double size) {
  double ems = 0;
  for (const unsigned char byte : text) {
    const bool is_capital = (byte >= 'A' && byte <= 'Z') || byte == 'm' || byte == 'w';
    // A character of three bytes or more is often as wide as it is high.
    ems += byte >= 0xe0 ? 1 : (byte & 0xc0) == 0x80 ? 0 : is_capital ? 0.8 : 0.56;
  }
  return ems * size;
}

double widest(const std::vector<std::string>& texts, double size) {
  double width = 0;
  for (const std::string& text : texts) width = std::max(width, text_width(text, size));
  return width;
}

}  // namespace mgc
