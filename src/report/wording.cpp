#include "report/wording.h"

#include <fmt/ranges.h>

#include "mgc/experiment/keys.h"

namespace mgc {

bool is_in_the_table(const Setting& setting) {
  return std::ranges::contains(Row{"model", "layers", "seed", "conditions"}, setting.key);
}

bool departs_from_default(const Setting& setting, const Experiment& experiment) {
  Experiment plain{.data = {.path = experiment.data.path},
                   .features = {.model = experiment.features.model}};
  if (experiment.head.name.empty() || plain_text(setting.get(experiment)).empty()) return false;
  if (setting.key != "precision") plain.features.precision = experiment.features.precision;
  if (setting.is_for_adam) plain.head.name = experiment.head.name;
  return setting.get(resolve(plain)) != setting.get(experiment);
}

std::string phrase_of(const Setting& setting, const Experiment& experiment) {
  const Json value = setting.get(experiment);
  if (setting.key == "skip_bad" && value == true) return "without unreadable files";
  return value == true ? setting.key : fmt::format("{} {}", setting.key, plain_text(value));
}

std::string describe_probe(const HeadSettings& head) {
  static const std::map<std::string, std::string> titles{
      {"logreg", "Linear probe"}, {"mlp", "MLP"}, {"svm", "SVM"}, {"knn", "k-NN"}};
  const std::string kind = NamedOptions("head", head.name).kind();
  std::string text = kind.empty()             ? "Heads"
                     : !titles.contains(kind) ? "Head " + head.name
                     : kind == head.name      ? titles.at(kind)
                                              : fmt::format("{} ({})", titles.at(kind), head.name);
  if (const std::string start = "search:logreg:c=";
      head.name.starts_with(start) &&
      head.name.find_first_of(":+", start.size()) == std::string::npos)
    text = fmt::format("Linear probe (C among {})",
                       fmt::join(split(head.name.substr(start.size()), '/'), ", "));
  if (head.pool != "none")
    text += head.pool == "mean" ? " on the mean" : " on mean and standard deviation";
  return text;
}

std::string describe_split(const std::string& split) {
  const std::string count = split == "3fold"              ? "3"
                            : split.starts_with("kfold:") ? split.substr(6)
                                                          : "";
  return parse_number<int>(count) ? count + " folds" : "split " + split;
}

}  // namespace mgc
