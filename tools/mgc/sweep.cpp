#include "common_options.h"
#include "grid.h"
#include "mgc/core/text.h"
#include "mgc/report/summary.h"
#include "mgc/report/tables.h"

namespace mgc::cli {
namespace {

// Bad input, if that is all that went wrong.
[[noreturn]] void fail_for(const std::vector<JobFailure>& failures) {
  std::string message = fmt::format("{} failed:", count_of(failures.size(), "job"));
  for (auto first = failures.begin(); first != failures.end();) {
    const auto end = std::find_if(first, failures.end(),
                                  [&](auto& other) { return other.message != first->message; });
    message += fmt::format("\n  {}{}: {}", first->job,
                           end - first > 1 ? fmt::format(" and {} more", end - first - 1) : "",
                           first->message);
    first = end;
  }
  if (std::ranges::all_of(failures, &JobFailure::is_input_error)) throw InputError("{}", message);
  throw std::runtime_error(message);
}

class SweepCommand : public Command {
 public:
  SweepCommand() {
    name = "sweep";
    summary = "Run every combination of models, layers, heads, splits and seeds";
    example = "mgc sweep table1 --data gtzan/genres --skip-bad --out results";
    options = {
        {.name = "file",
         .value = &file_,
         .help =
             "A JSON file with any of these settings, or a preset that `mgc info` lists; flags win",
         .is_config = true}};
    data_.add_to(options, "--data");
    options.push_back({"--out", &out_, "The sweep's folder", true});
    add_only_option(options, only_);
    options.insert(
        options.end(),
        {{"--shard", &shard_,
          "I/N runs share I of N, counting from 0 [from a Slurm array, or 0/1]"},
         {"--dry-run", &dry_run_, "List the jobs, and the disk and memory that they need"},
         {"--features", &features_, "The folder for features [OUT/features]"},
         {"--keep-features", &keep_features_, "Keep every layer, for later sweeps and for train"},
         {"--paper-numbering", &paper_numbering_,
          "As published: reports number the layers from 1"}});
    grid_.add_to(options);
    add_robustness_options(options, robustness_);
    add_multi_label_option(options, multi_label_);
    table_.add_to(options);
    add_top_k_option(options, top_k_);
    compute_.add_to(options);
    output_.add_to(options);
  }

  void run(const Json& config) override {
    Sweep sweep{.variants = grid_.expand(),
                .out = out_,
                .features = features_.empty() ? fs::path(out_) / "features" : fs::path(features_),
                .keep_features = keep_features_,
                .skip_bad = data_.skip_bad,
                .robustness = Robustness(robustness_),
                .config = config,
                .only = only_,
                .shard = select_shard(shard_)};
    // What remains repeats the whole sweep, and is the same in every shard.
    for (const char* key : {"only", "shard", "dry_run", "json"}) sweep.config.erase(key);
    sweep.config["model"] = grid_.models();
    const bool is_table = reads_table(sweep.variants);
    sweep.run_config = {{is_table ? "features" : "data", data_.path},
                        {"multi_label", multi_label_}};
    for (const std::string& key :
         is_table ? TableOptions::keys()
                  : std::vector<std::string>{"subset", "labels", "skip_bad", "test", "genre_map"})
      sweep.run_config[key] = config.at(key);
    for (const char* key : {"groups", "min_tracks", "conditions", "noise_dir", "noise_seed"})
      sweep.run_config[key] = config.at(key);
    for (const Variant& variant : sweep.variants)
      static_cast<void>(sweep.robustness.copies(variant.training.augment));
    if (dry_run_) {
      compute_.threads.apply();
      const Json preview = preview_sweep(sweep, load(is_table, sweep));
      return output_.print(preview, format_preview(preview));
    }
    std::vector<nn::Device> devices;
    for (const std::string& one : split(compute_.device, ','))
      devices.push_back(DeviceOptions{std::string(trim(one)), compute_.threads}.start());
    const SweepOutcome outcome = run_sweep(sweep, load(is_table, sweep), devices);
    const Report report(outcome.results, out_);
    output_.print(outcome.results, report.rows().empty() ? "" : format_text(report));
    if (!outcome.failures.empty()) fail_for(outcome.failures);
  }

 private:
  bool reads_table(const std::vector<Variant>& variants) {
    if (std::ranges::all_of(variants, &Variant::is_table)) return true;
    if (std::ranges::any_of(variants, &Variant::is_table))
      throw InputError(
          "the model `table` reads --data as a table of features, so no other model can join its "
          "sweep.");
    table_.require_unused(data_.path);
    return false;
  }

  [[nodiscard]] SweepInput load(bool is_table, Sweep& sweep) const {
    if (is_table) {
      if (!(data_.subset + data_.test + data_.genre_map).empty() || data_.labels == "tags")
        throw InputError(
            "--subset, --labels, --test and --genre-map are for audio, and {} is a table.",
            data_.path);
      FeatureSource table = open_table(data_.path, table_.settings, multi_label_);
      table_.select(table, data_.min_tracks, data_.groups);
      return table;
    }
    Dataset dataset = data_.load(multi_label_);
    for (Variant& variant : sweep.variants) suit_split_to(dataset, variant.training);
    return dataset;
  }

  TableOptions table_;
  DataOptions data_;
  Grid grid_;
  RobustnessSettings robustness_;
  DeviceOptions compute_;
  OutputOption output_;
  std::string file_;
  std::string out_;
  std::string only_;
  std::string shard_;
  std::string features_;
  int top_k_ = 0;
  bool multi_label_ = false;
  bool dry_run_ = false;
  bool keep_features_ = false;
  bool paper_numbering_ = false;
};

}  // namespace

std::unique_ptr<Command> make_sweep_command() {
  return std::make_unique<SweepCommand>();
}

}  // namespace mgc::cli
