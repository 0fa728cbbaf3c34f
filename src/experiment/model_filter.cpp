#include "mgc/experiment/model_filter.h"

#include <algorithm>

#include "mgc/core/error.h"
#include "mgc/core/text.h"
#include "mgc/encoders/model_files.h"

namespace mgc {
namespace {

bool is_called(const std::string& item, const std::string& name, const std::string& model) {
  // A name may have more in brackets, as a report's row and a CSV of expected figures do.
  if (name_key(item) == name_key(name) || name_key(name).starts_with(name_key(item) + " ("))
    return true;
  const std::string id = lower(canonical_model_name(model));
  const std::string wanted = lower(canonical_model_name(item));
  // A hub id may be given without its owner or revision, and a checkpoint by its folder's name.
  const std::string unpinned = id.substr(0, id.find('@'));
  return !model.empty() &&
         (wanted == id || wanted == unpinned || lower(item) == fs::path(unpinned).filename());
}

}  // namespace

ModelFilter::ModelFilter(const std::string& list) : list_(trim(list)) {
  for (const std::string& item : split_list(list)) matched_.emplace(item, false);
}

bool ModelFilter::accepts(const std::string& name, const std::string& model) {
  if (!std::ranges::contains(offered_, name)) offered_.push_back(name);
  const bool whole = name_key(list_) == name_key(name);  // a name may hold commas
  bool accepted = matched_.empty();
  for (auto& [item, matched] : matched_) {
    if (whole || is_called(item, name, model)) accepted = matched = true;
  }
  return accepted;
}

void ModelFilter::require_all_matched(const std::string& source) const {
  for (const auto& [item, matched] : matched_) {
    if (!matched) {
      throw InputError("--only {} matches no model of {}, which has: {}.{}", item, source,
                       list_some(offered_, 20), did_you_mean(item, offered_));
    }
  }
}

}  // namespace mgc
