#include "common_options.h"
#include "mgc/data/synthetic.h"

namespace mgc::cli {
namespace {

class SynthCommand : public Command {
 public:
  SynthCommand() {
    name = "synth";
    summary = "Write a small corpus of generated sounds, for trying mgc without any music";
    example = "mgc synth --out synthetic";
    options = {{"--out", &out_, "The corpus's folder", true},
               {"--tracks", &tracks_, "Tracks in each of the four classes", false, {{1, 10'000}}},
               {"--seconds", &seconds_, "The length of each", false, {{0.1, 36'000}}},
               {"--seed", &seed_, "Seeds the sounds"}};
    threads_.add_to(options);
    output_.add_to(options);
  }

  void run(const Json& /*config*/) override {
    threads_.apply();
    const int count = write_synthetic_corpus(out_, tracks_, seconds_, seed_);
    output_.print(
        {{"out", out_}, {"tracks", count}},
        fmt::format("{}: {} synthetic tracks. They are not music, so figures on them show only "
                    "that mgc works.\n",
                    out_, count));
  }

 private:
  ThreadOption threads_;
  OutputOption output_;
  std::string out_;
  int tracks_ = 6;
  double seconds_ = 4;
  uint64_t seed_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_synth_command() {
  return std::make_unique<SynthCommand>();
}

}  // namespace mgc::cli
