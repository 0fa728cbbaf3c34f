#pragma once

#include <string>
#include <vector>

namespace mgc {

struct Point {
  double x = 0;
  double y = 0;
};

enum class Anchor { start, middle, end };

struct TextStyle {
  Anchor anchor = Anchor::start;
  double size = 12;
  /// Clockwise, in degrees.
  double angle = 0;
  std::string_view colour = "#222";
  bool bold = false;
};

/// A drawing in pixels, with y downwards. It uses no ids or style sheets, so that many can share a
/// page and any converter can read it.
class Svg {
 public:
  Svg(double width, double height) : width_(width), height_(height) {}

  void line(const std::vector<Point>& points, std::string_view colour, double width = 1,
            bool dashed = false);
  void box(Point corner, Point size, std::string_view colour);
  /// Boxes of one colour, as a corner and a size each. They go into one element, and their edges
  /// are not smoothed.
  void boxes(const std::vector<std::pair<Point, Point>>& all, std::string_view colour);
  /// Series differ in shape as well as colour, for print and for the colour-blind.
  void marker(Point centre, size_t series, double scale = 1);
  /// `at` is halfway up the letters.
  void text(Point at, std::string_view text, const TextStyle& style = {});

  /// `title` is drawn at the top left, and names the picture for screen readers.
  [[nodiscard]] std::string finish(std::string_view title);

 private:
  double width_;
  double height_;
  std::string body_;
};

/// The room that `finish` needs for the title.
inline constexpr double title_height = 34;

std::string_view series_colour(size_t series);
/// From white at 0 to dark blue at 1.
std::string shade(double share);

/// An estimate that errs on the wide side, since the font is the viewer's.
double text_width(std::string_view text, double size = 12);
double widest(const std::vector<std::string>& texts, double size = 12);

}  // namespace mgc
