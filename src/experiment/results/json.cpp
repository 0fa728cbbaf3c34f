// Results to and from results.json.

#include "experiment/results/fields.h"

namespace mgc {

void to_json(Json& json, const Interval& interval) {
  json = {interval.low, interval.high};
}

void from_json(const Json& json, Interval& interval) {
  interval = {json.at(0), json.at(1)};
}

// A whole matrix is easier to use, but grows with the square of the genres.
void to_json(Json& json, const Confusion& confusion) {
  const size_t classes = confusion.classes;
  const bool is_whole = classes <= 200;
  json = is_whole ? Json(classes, Json(classes, 0)) : Json{{"classes", classes}};
  for (const auto& [cell, count] : confusion.cells) {
    if (is_whole) json[cell.first][cell.second] = count;
    if (!is_whole) json["cells"].push_back({cell.first, cell.second, count});
  }
}

void from_json(const Json& json, Confusion& confusion) {
  confusion = {json.is_array() ? json.size() : json.at("classes").get<size_t>()};
  for (int truth = 0; json.is_array() && truth < std::ssize(json); ++truth) {
    for (int predicted = 0; predicted < std::ssize(json); ++predicted) {
      if (const int64_t count = json[truth].at(predicted)) confusion.add(truth, predicted, count);
    }
  }
  if (json.is_array()) return;
  for (const Json& cell : json.at("cells")) confusion.add(cell.at(0), cell.at(1), cell.at(2));
}

void fields(auto& io, Summary& summary) {
  io("mean", summary.mean);
  io("std", summary.deviation);
  io("folds", summary.folds);
  io.optional("interval", summary.interval);
}

void fields(auto& io, GenreScores& scores) {
  io("precision", scores.precision);
  io("recall", scores.recall);
  io("f1", scores.f1);
  io("support", scores.support);
  io.optional("roc_auc", scores.roc_auc);
  io.optional("average_precision", scores.average_precision);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Scores, accuracy, macro_f1, weighted_f1, per_genre, confusion)

void fields(auto& io, TagScores& scores) {
  io.optional("roc_auc", scores.roc_auc);
  io.optional("average_precision", scores.average_precision);
  io("subset_accuracy", scores.subset_accuracy);
  io("micro_f1", scores.micro_f1);
  io("macro_f1", scores.macro_f1);
  io("ranking_precision", scores.ranking_precision);
  io("per_genre", scores.per_genre);
}

void fields(auto& io, Figures::Baseline& baseline) {
  io("genre", baseline.genre);
  fields(io, baseline.accuracy);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Result::Calibration, error, calibrated_error)

void fields(auto& io, ValidationScores& validation) {
  io("accuracy", validation.accuracy);
  io("own_probability", validation.own_probability);
  io.optional("temperature", validation.temperature);
  io.optional("roc_auc", validation.roc_auc);
}

void fields(auto& io, FoldResult& fold) {
  io("repeat", fold.repeat);
  io("fold", fold.number);
  io("folder", fold.folder);
  io("train_tracks", fold.train_tracks);
  io("validation_tracks", fold.validation_tracks);
  io("test_tracks", fold.test_tracks);
  io("held_back", fold.held_back);
  io.optional("untested", fold.untested);
  io("share_a_recording", fold.leak.by_recording);
  io("share_a_group", fold.leak.by_group);
  io("epochs", fold.epochs);
  io("best_epoch", fold.best_epoch);
  io("seconds", fold.seconds);
  fields(io, fold.findings);
  io.optional("taxonomy", fold.taxonomy);
  io.optional("validation", fold.validation);
  io.optional("rule", fold.rule);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Relations::Count, sets, tracks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RelationsSummary, grouped, kept, without_artist, audio_compared)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DatasetSummary::Skipped, id, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DatasetSummary, tracks, hash, skipped)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobInputs, data, inputs, conditions)

void to_json(Json& json, const Subject& subject) {
  const Experiment& experiment = subject.experiment;
  json = {{"model", subject.model},
          {"layer", subject.layer.empty() ? Json() : Json(subject.layer)},
          {"condition", "clean"}};
  for (const char* key : {"head", "split", "seed"})
    json[key] = experiment.head.name.empty() ? Json() : setting_named(key).get(experiment);
  if (experiment.head.name.empty()) return;
  json["settings"] = values_of(experiment, [](const Setting& setting) {
    return setting.key != "model" && setting.key != "layers" && setting.key != "seed";
  });
  if (!subject.run.empty())
    json.update(
        {{"name", subject.name()}, {"paper_layer", subject.paper_layer}, {"run", subject.run}});
}

void from_json(const Json& json, Subject& subject) {
  const FieldReader io{json};
  io("model", subject.model);
  io.optional("layer", subject.layer);
  io.optional("paper_layer", subject.paper_layer);
  io.optional("run", subject.run);
  Experiment& experiment = subject.experiment = {.head = {.name = ""}, .protocol = {.split = ""}};
  if (json.at("head").is_null()) return;
  const Json& settings = json.at("settings");
  experiment = experiment_from(settings, "results.json");
  experiment.features.layers = subject.layer;
  if (settings.contains("resampler")) experiment.features.model = subject.model;  // it heard audio
  io("seed", experiment.protocol.seed);
  io.optional("name", experiment.name);
}

namespace {

// What a selection has of its own.
void outcome_fields(auto& io, Result& result) {
  io("classes", result.classes);
  io("track", result.track);
  io("top_k", result.top_k);
  io("majority_baseline", result.majority_baseline);
  io.optional("multi_label", result.tagging);
  io.optional("calibration", result.calibration);
  io.optional("folds", result.folds);
  io.optional("candidates", result.candidates);
}

void circumstance_fields(auto& io, Result& result) {
  io("condition", result.condition);
  io.optional("test", result.test);
  io.optional("snr", result.snr);
  io.optional("spectrograms", result.spectrograms);
  io.optional("head_options", result.head_options);
  io.optional("relations", result.relations);
}

void write_outcome(Json& json, const Result& result) {
  FieldWriter io{json};
  outcome_fields(io, const_cast<Result&>(result));
  json["segment"] = result.segment ? Json(*result.segment) : Json{{"accuracy", nullptr}};
  if (!result.folds.empty()) json["has_segments"] = result.has_segments;
}

// What is used without another look must fit together.
void read_outcome(const Json& json, Result& result, const std::string& source) {
  const FieldReader io{json};
  outcome_fields(io, result);
  result.segment.reset();
  if (!json.at("segment").at("accuracy").is_null()) io("segment", result.segment);
  result.has_segments = result.segment.has_value();
  const auto fits = [classes = std::ssize(result.classes)](const auto& by_rule) {
    const auto is_class = [&](int label) { return label >= 0 && label < classes; };
    return std::ranges::all_of(by_rule.second.confusion.cells, [&](const auto& cell) {
      return is_class(cell.first.first) && is_class(cell.first.second);
    });
  };
  if (result.track.empty() || !std::ranges::all_of(result.track, fits) ||
      result.folds.empty() != result.experiment.head.name.empty())
    throw InputError("{} has an entry whose figures do not fit its genres or its folds.", source);
}

Json write_result(const Result& result, bool is_sweep) {
  Json json = static_cast<const Subject&>(result);
  FieldWriter io{json};
  circumstance_fields(io, const_cast<Result&>(result));
  write_outcome(json, result);
  if (result.folds.empty()) return json;
  json.update(describe_head(result.experiment));
  json["scale"] = result.is_standardised ? "standard" : "none";
  if (is_sweep) json.update({{"features", result.features}, {"environment", result.environment}});
  return json;
}

Result read_result(const Json& json, const Json& whole, const std::string& source) {
  Result result{json.get<Subject>()};
  const FieldReader io{json};
  circumstance_fields(io, result);
  read_outcome(json, result, source);
  result.is_standardised = json.value("scale", "") == "standard";
  for (const FieldReader& place : {FieldReader{whole}, io}) {
    place.optional("features", result.features);
    place.optional("environment", result.environment);
  }
  return result;
}

// Leaves in `common` what `other` has too, and null elsewhere.
void keep_common(Json& common, const Json& other) {
  for (const auto& [key, value] : common.items()) {
    const Json theirs = other.value(key, Json());
    if (key == "settings") keep_common(value, theirs);
    if (key != "settings" && value != theirs) value = nullptr;
  }
}

Json write_selection(const Result& selection, const Json& entries, bool is_probe) {
  Json json = entries.at(selection.folds.front().candidate);
  for (const FoldResult& fold : selection.folds) keep_common(json, entries.at(fold.candidate));
  write_outcome(json, selection);
  for (size_t index = 0; const FoldResult& fold : selection.folds) {
    Json& own = json["folds"][index++];
    for (const char* key : {"name", "model", "layer", "head", "settings", "run"}) {
      if (entries[fold.candidate].contains(key)) own[key] = entries[fold.candidate][key];
    }
  }
  for (const char* key : {"model", "head"}) {
    if (json[key].is_null()) json[key] = "selected";
  }
  json.update({{"selected", true}, {"layer", "selected"}});
  if (json.contains("name")) json["paper_layer"] = nullptr;
  if (json.contains("name") && !is_probe) json["name"] = "selected";
  return json;
}

Result read_selection(const Json& json, const std::vector<Result>& results,
                      const std::string& source) {
  std::vector<size_t> chosen;
  for (const Json& fold : json.at("folds")) {
    const auto found = std::ranges::find_if(results, [&](const Result& result) {
      return result.is_clean() && result.layer == fold.value("layer", "") &&
             result.run == fold.value("run", "") &&
             result.experiment.name == fold.value("name", "");
    });
    if (found == results.end()) throw InputError("{} selects a result that it lacks.", source);
    chosen.push_back(found - results.begin());
  }
  if (chosen.empty()) throw InputError("{} has a selection with no folds.", source);
  Result selection = results[chosen.front()];
  read_outcome(json, selection, source);
  for (size_t fold = 0; fold < chosen.size(); ++fold)
    selection.folds.at(fold).candidate = chosen[fold];
  return selection;
}

void whole_fields(auto& io, Results& results) {
  io("config", results.config);
  io("environment", results.environment);
  io.optional("dataset", results.dataset);
  io.optional("timings", results.timings);
  io.optional("job", results.job);
  io.optional("probe", results.is_probe);
}

}  // namespace

void Results::read_config() {
  const FieldReader io{config};
  io.optional("paper_numbering", paper_numbering);
  io.optional("top_k", top_k);
  io.optional("protocol", protocol);
}

void to_json(Json& json, const Results& results) {
  json = {{"format", results_format}, {"results", Json::array()}};
  FieldWriter io{json};
  whole_fields(io, const_cast<Results&>(results));
  Json& entries = json["results"];
  for (const Result& result : results.results)
    entries.push_back(write_result(result, results.is_sweep));
  for (const Result& selection : results.selections)
    entries.push_back(write_selection(selection, entries, results.is_probe));
  if (results.is_sweep) json["unfinished"] = Json::array();
  for (const UnfinishedJob& job : results.unfinished)
    FieldWriter{json["unfinished"].emplace_back(static_cast<const Subject&>(job))}.optional(
        "error", job.error);
  if (!results.is_sweep && !results.results.empty())
    io.optional("features", results.results[0].features);
}

Results parse_results(Json json, const std::string& source) {
  return interpret_json(source, [&] {
    require_format(json.at("format"), results_format, source);
    if (json["format"] == 1) migrate_from_format_1(json);
    Results results{.is_sweep = json.contains("unfinished")};
    const FieldReader io{json};
    whole_fields(io, results);
    results.read_config();
    for (const Json& entry : json.at("results")) {
      if (entry.value("selected", false))
        results.selections.push_back(read_selection(entry, results.results, source));
      else
        results.results.push_back(read_result(entry, json, source));
    }
    for (const Json& job : json.value("unfinished", Json::array()))
      results.unfinished.push_back({job.get<Subject>(), job.value("error", "")});
    return results;
  });
}

}  // namespace mgc
