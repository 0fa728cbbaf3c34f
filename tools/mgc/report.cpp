#include "mgc/core/log.h"
#include "mgc/report/html.h"
#include "mgc/report/outputs.h"
#include "shared_options.h"

namespace mgc::cli {
void report_command(Command& command) {
  std::vector<std::string> results;
  std::string format;
  std::string out;
  std::string plot_folder;
  Selection selection;
  command.add({{"results", &results, "The folders of runs, sweeps or probes", true},
               {.name = "--format",
                .value = &format,
                .help = "text, md, csv, latex or html [by the extension of --out, or text]",
                .choices = {"text", "md", "csv", "latex", "html"}},
               {"--out", &out, "A file to write, in place of standard output"},
               {"--plots", &plot_folder,
                "A folder for the plots as SVG [with html and one folder, RESULTS/plots]"},
               top_k_option(selection.top_k)});
  command.add(selection_options(selection));
  if (!command.parse("Lay out results as a table, or as a page with plots",
                     "mgc report results --out report.html"))
    return;
  const fs::path folder = results.size() == 1 ? results[0] : "";
  format = choose_report_format(command.json ? "json" : format, out);
  const Report report(
      folder.empty() ? merge_results({results.begin(), results.end()}) : read_results(folder),
      folder, selection);
  if (report.shown().empty())
    throw InputError("{} has no finished {} to report.", list_some(results),
                     report.rows().empty() ? "job" : "model");
  const bool draws = format == "html" || !plot_folder.empty();
  const std::vector<Plot> plots = draws ? draw_plots(report) : std::vector<Plot>();
  const std::string text = format_report(report, format, plots);
  if (format == "csv") {  // which has no place for notes
    for (const std::string& note : report.notes()) log_info("{}", note);
    if (report.rule() != "sum")
      log_warning("these tracks are under the {} rule, and `check` compares under sum",
                  report.rule());
  }
  if (draws && !(plot_folder.empty() && folder.empty()))
    save_plots(plots, plot_folder.empty() ? folder / "plots" : fs::path(plot_folder));
  out.empty() ? fmt::print("{}", text) : write_file(out, text);
}

}  // namespace mgc::cli
