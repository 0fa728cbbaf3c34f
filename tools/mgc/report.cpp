#include "common_options.h"
#include "mgc/core/log.h"
#include "mgc/core/text.h"
#include "mgc/report/html.h"
#include "mgc/report/outputs.h"
#include "mgc/report/tables.h"

namespace mgc::cli {
namespace {

class ReportCommand : public Command {
 public:
  ReportCommand() {
    name = "report";
    summary = "Lay out results as the paper's tables, or as a page with plots";
    example = "mgc report results --out report.html";
    options = {{"results", &results_, "The folder of a sweep or a run", true},
               {.name = "--format",
                .value = &format_,
                .help = "text, md, csv, latex or html [by the extension of --out, or text]",
                .choices = {"text", "md", "csv", "latex", "html"}},
               {"--out", &out_, "A file to write, in place of standard output"},
               {"--plots", &plots_, "A folder for the plots as SVG [with html, RESULTS/plots]"}};
    add_selection_options(options, selection_);
    add_top_k_option(options, selection_.top_k);
    output_.add_to(options);
  }

  void run(const Json& /*config*/) override {
    const fs::path folder = results_;
    const std::string format = choose_report_format(output_.json ? "json" : format_, out_);
    const Report report(read_results(folder), folder, selection_);
    if (report.rows().empty()) throw InputError("{} has no finished job to report.", results_);
    const bool draws = format == "html" || !plots_.empty();
    const std::vector<Plot> plots = draws ? draw_plots(report) : std::vector<Plot>();
    const std::string text = format == "json"    ? to_text(to_json(report))
                             : format == "md"    ? format_markdown(report)
                             : format == "csv"   ? format_csv(report)
                             : format == "latex" ? format_latex(report)
                             : format == "html"  ? format_html(report, plots)
                                                 : format_text(report);
    if (format == "csv") {  // which has no place for notes
      for (const std::string& note : report.notes()) log_info("{}", note);
      if (report.rule() != "sum")
        log_warning("these tracks are under the {} rule, and `check` compares under sum",
                    report.rule());
    }
    if (draws) save(plots, plots_.empty() ? folder / "plots" : fs::path(plots_));
    out_.empty() ? fmt::print("{}", text) : write_file(out_, text);
  }

 private:
  static void save(const std::vector<Plot>& plots, const fs::path& folder) {
    for (const Plot& plot : plots) require_replaceable_plot(folder / (plot.name + ".svg"));
    prepare_output_folder(folder);
    for (const Plot& plot : plots) write_file(folder / (plot.name + ".svg"), plot.svg);
    log_info("{} in {}", count_of(plots.size(), "plot"), folder.string());
  }

  OutputOption output_;
  Selection selection_;
  std::string results_;
  std::string format_;
  std::string out_;
  std::string plots_;
};

}  // namespace

std::unique_ptr<Command> make_report_command() {
  return std::make_unique<ReportCommand>();
}

}  // namespace mgc::cli
