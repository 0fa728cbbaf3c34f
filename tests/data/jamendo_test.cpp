#include "mgc/core/text.h"
#include "mgc/data/annotations.h"
#include "mgc/data/split.h"
#include "support.h"

namespace mgc {
namespace {

TEST(Jamendo, TheRealListsGiveThePublishedCounts) {
  const std::optional<std::string> data = environment_variable("MGC_TEST_DATA");
  if (!data) GTEST_SKIP() << "MGC_TEST_DATA is not set";
  const Dataset dataset = load_audio({*data + "/annotations/jamendo"});
  const Fold fold = make_split(dataset, "official", 0).at(0);
  EXPECT_EQ(dataset.classes().size(), 87);
  EXPECT_EQ(fold.train.size(), 32'572);
  EXPECT_EQ(fold.validation.size(), 11'043);
  EXPECT_EQ(fold.test.size(), 11'479);
}

}  // namespace
}  // namespace mgc
