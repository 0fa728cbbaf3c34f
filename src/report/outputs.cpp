#include "mgc/report/outputs.h"

#include <algorithm>

#include "mgc/core/log.h"
#include "mgc/core/text.h"
#include "mgc/io/csv.h"
#include "mgc/io/outputs.h"
#include "mgc/report/tables.h"

namespace mgc {
namespace {

struct ReportFormat {
  std::string name;
  Row extensions;
  /// How such a report begins.
  std::string pattern;
};

const std::vector<ReportFormat> formats{
    {"text", {".txt"}, ".*([Aa]ccuracy|AUC) .*%.*\n\nModel "},
    {"md", {".md", ".markdown"}, R"(.*([Aa]ccuracy|AUC) .*%.*\n\n\| Model )"},
    {"csv",
     {".csv"},
     R"(name,paper_layer,model,layer(,\w+_(mean|std|low|high)|,chosen_layers|,corrected_p)+\r?\n)"},
    {"latex",
     {".tex"},
     R"(\\begin\{table\}\[htbp\]\n\\centering\n\\caption\{((Track |Segment )?[Aa]ccuracy|ROC-AUC))"},
    {"html", {".html", ".htm"}, R"(<!DOCTYPE html>\n(.*\n){4}<title>mgc report<)"},
    {"json", {".json"}, R"(\{\n  "notes": \[)"}};

}  // namespace

std::string format_report(const Report& report, const std::string& format,
                          const std::vector<Plot>& plots) {
  return format == "json"    ? to_text(to_json(report))
         : format == "md"    ? format_markdown(report)
         : format == "csv"   ? format_csv(report)
         : format == "latex" ? format_latex(report)
         : format == "html"  ? format_html(report, plots)
                             : format_text(report);
}

std::string choose_report_format(const std::string& format, const fs::path& out) {
  auto chosen = std::ranges::find_if(formats, [&](const ReportFormat& one) {
    return format.empty() ? std::ranges::contains(one.extensions, extension_of(out))
                          : one.name == format;
  });
  if (chosen == formats.end()) chosen = formats.begin();
  if (out.empty()) return chosen->name;
  require_replaceable(
      out, {fmt::format("a report in the format {}", chosen->name), begins_like(chosen->pattern)});
  Row extensions = chosen->extensions;
  for (const ReportFormat& other : formats) {
    // Any of them is plain text too.
    if (&other != &*chosen && (format.empty() || other.name == "text"))
      extensions.push_back(other.extensions.front());
  }
  require_extension(out, extensions);
  return chosen->name;
}

void require_replaceable_plot(const fs::path& path) {
  require_replaceable(path,
                      {"a plot", begins_like(R"(<svg [^>]*role="img" font-family="Helvetica)")});
}

void save_plots(const std::vector<Plot>& plots, const fs::path& folder) {
  for (const Plot& plot : plots) require_replaceable_plot(folder / (plot.name + ".svg"));
  prepare_output_folder(folder);
  for (const Plot& plot : plots) write_file(folder / (plot.name + ".svg"), plot.svg);
  log_info("{} in {}", count_of(plots.size(), "plot"), folder.string());
}

void require_replaceable_junit(const fs::path& path) {
  require_replaceable(path,
                      {"a file of verdicts",
                       begins_like(R"(<\?xml.*\n<testsuites>\n  <testsuite name="mgc check")")});
  require_extension(path, {".xml", ".junit", ".txt"});
}

}  // namespace mgc
