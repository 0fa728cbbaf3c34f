#include "mgc/prediction/listening.h"

#include <cmath>

#include "mgc/audio/levels.h"
#include "mgc/audio/windows.h"
#include "prediction/memory.h"

namespace mgc {
namespace {

using Announce = std::function<void(double, const Decision&)>;

const std::string stream_name = "the stream";
// As long as a track of GTZAN, and within an encoder's window.
constexpr double block_seconds = 30;

size_t context_samples(const Predictor& predictor, const Listening& listening, int rate) {
  const double seconds =
      listening.context > 0 ? listening.context : std::max(3.0, predictor.clip_seconds());
  return static_cast<size_t>(std::llround(rate * std::max(1.0, seconds)));
}

bool is_silent(std::span<const float> samples, int rate) {
  return measure_levels(*stream_of(samples, rate)).is_silent();
}

/// A stream, a second at a time, with the samples that are still needed.
class Seconds {
 public:
  Seconds(AudioStream& stream, size_t most_held)
      : stream_(stream), rate_(static_cast<size_t>(stream.rate())) {
    held_.reserve(most_held + rate_);
  }

  bool next() {
    const size_t before = held_.size();
    held_.resize(before + rate_);
    newest_ = stream_.read(std::span(held_).subspan(before));
    held_.resize(before + newest_);
    heard_ += newest_;
    if (heard_ == 0) throw InputError("the stream holds no samples.");
    return newest_ > 0;
  }

  [[nodiscard]] size_t held() const { return held_.size(); }
  /// Up to so many samples.
  [[nodiscard]] std::span<const float> last(size_t count) const {
    return std::span(held_).last(std::min(count, held_.size()));
  }
  void keep_last(size_t count) {
    held_.erase(held_.begin(), held_.end() - std::ssize(last(count)));
  }

  [[nodiscard]] double in_seconds(size_t samples) const {
    return static_cast<double>(samples) / static_cast<double>(rate_);
  }
  [[nodiscard]] double newest() const { return in_seconds(newest_); }
  [[nodiscard]] double heard() const { return in_seconds(heard_); }

 private:
  AudioStream& stream_;
  size_t rate_;
  std::vector<float> held_;
  size_t newest_ = 0;
  size_t heard_ = 0;
};

// Follows a change of song. Each second votes once, as its context encodes it.
void follow_fading(const Predictor& predictor, AudioStream& stream, size_t context,
                   double half_life, const Announce& announce) {
  Ballot ballot(predictor.classes().size());
  for (Seconds audio(stream, context); audio.next();) {
    audio.keep_last(context);
    const std::span<const float> samples = audio.last(context);
    ballot.fade(std::exp2(-audio.newest() / half_life));
    if (is_silent(samples, stream.rate())) {
      announce(audio.heard(), {});
      continue;
    }
    ballot.add(vote_on(predictor, predictor.encode(samples, stream.rate(), stream_name),
                       audio.newest() / audio.in_seconds(samples.size())),
               audio.newest());
    announce(audio.heard(), predictor.decide(ballot));
  }
}

// A head that learnt from whole tracks misjudges what was encoded with a short context. So that
// serves only until its seconds are encoded again in one piece: at a quarter, a half and the whole
// of the first block, after each later block, and at the end. Up to two blocks, the end is a
// file's.
void follow_whole(const Predictor& predictor, AudioStream& stream, size_t context,
                  const Announce& announce) {
  const auto rate = static_cast<size_t>(stream.rate());
  const double clip = std::max(predictor.clip_seconds(), 1.0);
  const size_t seconds =
      std::max(static_cast<size_t>(std::llround(clip * std::ceil(block_seconds / clip))),
               context / rate + 1);
  const size_t block = seconds * rate;
  const std::unique_ptr<StreamMemory> memory = StreamMemory::make(predictor);
  Seconds audio(stream, 2 * block);
  bool is_in_one_piece = false;
  const auto hear = [&](size_t count) {
    const std::span<const float> samples = audio.last(count);
    Predictor::Rows rows = predictor.encode(samples, stream.rate(), stream_name);
    is_in_one_piece = samples.size() == audio.held();
    const double length = audio.in_seconds(samples.size());
    is_in_one_piece ? memory->replace_open(std::move(rows), length)
                    : memory->add_newest(std::move(rows), length, audio.newest());
  };
  bool has_sounded = false;
  Decision decision;
  while (audio.next()) {
    if (audio.held() == 2 * block) {
      memory->settle();
      audio.keep_last(block);
    }
    const size_t held = audio.held();
    const bool is_due = held % rate != 0 || held == block || held == seconds / 2 * rate ||
                        held == seconds / 4 * rate;
    hear(is_due ? held : context);
    has_sounded = has_sounded || !is_silent(audio.last(rate), stream.rate());
    if (has_sounded) decision = predictor.decide(memory->ballot());
    announce(audio.heard(), decision);
  }
  // Only now is it known that the last whole second was the last.
  if (is_in_one_piece || !has_sounded) return;
  hear(audio.held());
  const Decision last = predictor.decide(memory->ballot());
  if (last.genre != decision.genre || last.genres != decision.genres) announce(audio.heard(), last);
}

}  // namespace

void follow_stream(const Predictor& predictor, AudioStream& stream, const Listening& listening,
                   const Announce& announce) {
  const size_t context = context_samples(predictor, listening, stream.rate());
  listening.half_life > 0 ? follow_fading(predictor, stream, context, listening.half_life, announce)
                          : follow_whole(predictor, stream, context, announce);
}

Json draw_up_timeline(const Predictor& predictor, const HeardFile& file,
                      const Listening& listening) {
  const AudioFacts& facts = file.track().audio;
  WindowReader reader(file.open());
  Json timeline = Json::array();
  const auto context = static_cast<int64_t>(context_samples(predictor, listening, facts.rate));
  for (const Window& window : even_windows(facts.samples, {}, context)) {
    const std::vector<float> samples = reader.read(window);
    const auto seconds = [&](int64_t sample) {
      return std::round(1000 * static_cast<double>(sample) / facts.rate) / 1000;
    };
    timeline
        .emplace_back(
            is_silent(samples, facts.rate)
                ? Decision()
                : predictor.decide(vote_on(
                      predictor, predictor.encode(samples, facts.rate, file.track().source))))
        .update({{"start", seconds(window.begin)}, {"end", seconds(window.end)}});
  }
  return timeline;
}

}  // namespace mgc
