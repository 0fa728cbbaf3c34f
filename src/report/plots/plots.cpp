#include "report/plots/plots.h"

#include "mgc/core/text.h"

namespace mgc {

std::vector<Plot> draw_plots(const Report& report) {
  std::vector<Plot> plots;
#define MGC_DRAW(name) plot_##name(report, plots);
  MGC_PLOTS(MGC_DRAW)
#undef MGC_DRAW
  UniqueNames names;
  for (Plot& plot : plots) plot.name = names.take(plot.name);
  return plots;
}

}  // namespace mgc
