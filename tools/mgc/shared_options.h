#pragma once
// What several commands share.

#include "command.h"
#include "mgc/prediction/saved_model.h"
#include "mgc/report/report.h"

namespace mgc::cli {

/// Whether a setting is about a dataset of audio.
inline bool describes_audio(const Setting& setting) {
  return setting.stage == Stage::data && setting.input != Setting::Input::table;
}

/// Whether a setting is about what a model makes of audio.
inline bool describes_features(const Setting& setting) {
  return setting.stage == Stage::features || setting.key == "layers";
}

inline Option top_k_option(int& top_k) {
  return {
      "--top-k",
      &top_k,
      "Also show how often the genre is among the first k; 0 shows top-3 where there are no votes",
      false,
      {{0, largest_top_k}}};
}

inline Option only_option(std::string& only) {
  return {.name = "--only",
          .value = &only,
          .help = "Just these models, by name, short name or hub id",
          .adds_up = true};
}

inline Options selection_options(Selection& selection) {
  return {
      {"--rule", &selection.rule, "The vote for the tracks"},
      {"--layers", &selection.layers, "Just these layers, in mgc's numbering, such as 2,5,final"},
      {"--all-layers", &selection.all_layers,
       "Of a probe: every layer, in place of each model's choice"},
      only_option(selection.only)};
}

/// Which trained model `predict` and `export` take.
inline Options model_options(std::string& path, ModelChoice& choice, std::string& encoders) {
  return {{"run", &path, "The folder of a run or a sweep, or a file from `mgc export`", true},
          {"--layer", &choice.layer, "Which of the run's layers [the best on validation tracks]"},
          {"--rule", &choice.rule, "The vote [the best on validation tracks]"},
          {"--fold",
           &choice.fold,
           "One fold's head, counting from 1; 0 averages those of the first repeat",
           false,
           {{0, fold_limit}}},
          {"--model", &encoders, "Where the encoder is now, if it has moved; it must be the same"},
          only_option(choice.only)};
}

}  // namespace mgc::cli
