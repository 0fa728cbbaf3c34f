#include "io/fuzzer.h"
#include "mgc/io/json.h"
#include "mgc/io/safetensors.h"
#include "support.h"

namespace mgc {
namespace {

TEST(Safetensors, AMatrixWrittenInPiecesIsReadWhole) {
  const Scratch scratch;
  const fs::path path = scratch.path() / "m.safetensors";
  MatrixWriter writer(path, "features", 2, ElementType::float32, {{"key", "k"}});
  writer.append(std::as_bytes(std::span<const float>(std::vector<float>{1, 2})));
  writer.append(std::as_bytes(std::span<const float>(std::vector<float>{3, 4, 5, 6})));
  EXPECT_FALSE(fs::exists(path));
  writer.commit();
  const SafetensorsFile file(path);
  EXPECT_EQ(file.at("features").shape, (Shape{3, 2}));
  EXPECT_THAT(file.read_floats("features"), testing::ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_EQ(file.metadata("key"), "k");
}

TEST(Safetensors, EveryCutIsRefusedAndNoDamageCrashes) {
  const Scratch scratch;
  const std::vector<float> values(6, 1);
  write_safetensors(scratch.path() / "whole", {{"a", {{2, 3}, values}}, {"b", {{6}, values}}}, {});
  const std::string whole = read_file(scratch.path() / "whole", 1000);
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THROW(open_tensor_file(scratch.write("cut", whole.substr(0, size))), InputError) << size;
  }
  for_seeds(3000, [&](Random& random) {
    std::vector<uint8_t> bytes(whole.begin(), whole.end());
    bytes[random.below(bytes.size())] = static_cast<uint8_t>(random.below(256));
    EXPECT_NO_THROW(LLVMFuzzerTestOneInput(bytes.data(), bytes.size()));
  });
}

TEST(AtomicFile, AnAbandonedWriteLeavesTheOldFileAndNothingElse) {
  const Scratch scratch;
  const fs::path path = scratch.write("file", "old");
  AtomicFile(path).append(std::as_bytes(std::span("new")));
  EXPECT_EQ(read_file(path, 100), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.path()), {}), 1);
}

TEST(Json, DeepNestingIsRefused) {
  const std::string text = "{\"a\":" + std::string(200'000, '[') + std::string(200'000, ']') + "}";
  EXPECT_THAT([&] { parse_json(text, "deep.json"); }, refuses_with("deep.json is nested"));
}

}  // namespace
}  // namespace mgc
