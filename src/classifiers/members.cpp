#include "classifiers/members.h"

#include "mgc/core/random.h"
#include "mgc/core/text.h"

namespace mgc {

// The plus of c=1e+3 joins no members.
std::vector<std::string> member_names(const std::string& text) {
  std::vector<std::string> names;
  for (const std::string& part : split_list(text, '+')) {
    if (!names.empty() && parse_number<int>(part.substr(0, 1))) {
      names.back() += part;
    } else {
      names.push_back(part);
    }
  }
  return names;
}

Head head_of_members(const std::vector<Head>& members, const std::vector<std::string>& names) {
  Json described = Json::array();
  for (size_t index = 0; index < members.size(); ++index) {
    if (members[index].input.clips)
      throw InputError(
          "{} cuts clips of its own, so it cannot be part of another head. Let a sweep try it.",
          names[index]);
    if (members[index].input.whole_tracks != members[0].input.whole_tracks)
      throw InputError(
          "of {} and {}, only one hears whole tracks, so they cannot be parts of one head.",
          names[0], names[index]);
    described.push_back({{"head", names[index]}, {"options", members[index].options}});
  }
  Head whole{.input = {.whole_tracks = members[0].input.whole_tracks},
             .learns_tags = true,
             .options = {{"members", described}}};
  for (const Head& member : members) {
    whole.input.parts = std::max(whole.input.parts, member.input.parts);
    whole.cost.copies = std::max(whole.cost.copies, member.cost.copies);
    whole.needs_validation = whole.needs_validation || member.needs_validation;
    whole.revision = std::max(whole.revision, member.revision);
    if (!whole.adam) whole.adam = member.adam;
  }
  whole.cost.copes_with = [members](MatrixSize size) {
    return std::ranges::all_of(members, [&](const Head& one) { return one.cost.copes_with(size); });
  };
  return whole;
}

uint64_t member_seed(uint64_t seed, size_t index) {
  Random random(seed, "members");
  while (index-- > 0) random.next();
  return random.next();
}

TrainingTask member_task(const TrainingTask& task, size_t index) {
  TrainingTask own = task;
  own.on_progress = {};
  if (!own.checkpoint.empty()) own.checkpoint += fmt::format(".{}", index);
  own.seed = member_seed(task.seed, index);
  return own;
}

}  // namespace mgc
