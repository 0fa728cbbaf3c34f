#include "command.h"
#include "mgc/data/synthetic.h"

namespace mgc::cli {

void synth_command(Command& command) {
  std::string out;
  int tracks = 6;
  double seconds = 4;
  uint64_t seed = 0;
  command.add({{"--out", &out, "The corpus's folder", true},
               {"--tracks", &tracks, "Tracks in each of the four classes", false, {{1, 10'000}}},
               {"--seconds", &seconds, "The length of each", false, {{0.1, 36'000}}},
               {"--seed", &seed, "Seeds the sounds"}});
  if (!command.parse("Write a small corpus of generated sounds, for trying mgc without any music",
                     "mgc synth --out synthetic", Compute::threads))
    return;
  const int count = write_synthetic_corpus(out, tracks, seconds, seed);
  command.print(
      {{"out", out}, {"tracks", count}},
      fmt::format("{}: {} synthetic tracks. They are not music, so figures on them show only "
                  "that mgc works.\n",
                  out, count));
}

}  // namespace mgc::cli
