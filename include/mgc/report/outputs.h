#pragma once
// The files that reports are saved as.

#include "mgc/io/file.h"
#include "mgc/report/html.h"

namespace mgc {

/// text, md, csv, latex, html or json: the `format` that was asked for, or else the one that the
/// extension of `out` names. Refuses an `out` that names none, or that holds another kind of file.
/// Either may be empty.
std::string choose_report_format(const std::string& format, const fs::path& out);

/// In one of those formats. Only html has the `plots`.
std::string format_report(const Report& report, const std::string& format,
                          const std::vector<Plot>& plots);

/// These refuse a file of another kind in the same way.
void require_replaceable_plot(const fs::path& path);
void require_replaceable_junit(const fs::path& path);

/// Each as NAME.svg.
void save_plots(const std::vector<Plot>& plots, const fs::path& folder);

}  // namespace mgc
