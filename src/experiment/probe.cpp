#include "mgc/experiment/probe.h"

#include "experiment/sweep/jobs.h"
#include "mgc/core/registry.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

struct Protocol {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  Json settings;
  std::string description;
};

const std::map<std::string, Protocol>& protocols() {
  static const std::map<std::string, Protocol> all{
      {"marble",
       {{{"split", "fault-filtered"},
         {"layers", "all,all+"},
         {"pool", "mean"},
         {"scale", "none"},
         {"head", "search:marble-mlp:learning-rate=0.01/0.005/0.001/0.0005/0.0001"}},
        "The protocol is MARBLE's: an MLP with one hidden layer, on one layer or a learnt sum of "
        "all, with that choice and the learning rate made on validation tracks."}},
      {"mteb",
       {{{"split", "shuffled:5"},
         {"train_size", 8},
         {"layers", "final"},
         {"max_seconds", 30},
         {"pool", "mean"},
         {"scale", "none"},
         {"head", "logreg"}},
        "The protocol is MTEB's: logistic regression on the final layer and a few tracks of each "
        "genre. Its shuffled folds let recordings and artists stand on both sides."}}};
  return all;
}

}  // namespace

std::vector<std::string> protocol_names() {
  return names_in(protocols());
}

Json probe_defaults(const std::string& protocol) {
  if (!protocol.empty()) return protocols().at(protocol).settings;
  return {{"split", "kfold:5"},
          {"layers", "all"},
          {"pool", "meanstd"},
          {"head", "search:logreg:c=0.001/0.01/0.1/1"},
          {"validate", true}};
}

std::string describe_protocol(const std::string& protocol) {
  const auto found = protocols().find(protocol);
  return found == protocols().end() ? "" : found->second.description;
}

void name_models(std::vector<Experiment>& experiments) {
  for (Experiment& experiment : experiments) {
    const std::string& model = experiment.features.model;
    std::error_code no_path;
    if (experiment.name.empty())
      experiment.name =
          fs::exists(model, no_path) ? last_name_of(fs::absolute(model).lexically_normal()) : model;
  }
}

}  // namespace mgc
