#include <taglib/id3v2header.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "audio/codecs.h"

namespace mgc {
namespace {

// 36 dB over full scale. No mix has such peaks, and 8-bit integers already exceed it.
constexpr float loudest_sample = 64;

}  // namespace

Payload::Payload(const fs::path& path) : file(path), end(file.size()) {
  constexpr size_t id3v1_size = 128;
  if (end >= id3v1_size && file.read_text(end - id3v1_size, 3) == "TAG") end -= id3v1_size;
  for (std::string head;
       (head = file.read_text(begin, 10)).size() == 10 && head.starts_with("ID3");) {
    begin += TagLib::ID3v2::Header({head.data(), 10}).completeTagSize();
    // Some taggers pad beyond the length that they state. A few zeros may be the file's own.
    const std::string after = file.read_text(begin, 1 << 16);
    if (const size_t zeros = std::min(after.find_first_not_of('\0'), after.size()); zeros >= 8)
      begin += zeros;
  }
  begin = std::min(begin, end);
}

void Codec::set_layout(int64_t rate, int channels) {
  if (rate < 1000 || rate > 768'000) {
    throw InputError("{} has a sample rate of {} Hz; mgc takes 1,000 to 768,000 Hz.", name(), rate);
  }
  rate_ = static_cast<int>(rate);
  channels_ = static_cast<size_t>(channels);
}

void Codec::mix(std::span<const float> interleaved, std::span<float> samples) {
  const auto is_in_range = [](float sample) { return std::abs(sample) <= loudest_sample; };
  if (std::ranges::count_if(interleaved, is_in_range) < std::ssize(interleaved)) {
    const float sample = *std::ranges::find_if_not(interleaved, is_in_range);
    if (!std::isfinite(sample))
      throw InputError("{} holds samples that are not finite numbers.", name());
    throw InputError(
        "{} holds samples such as {:.0f}, where full scale is 1. If integers were saved as floats, "
        "divide them by their range, such as 32768.",
        name(), sample);
  }
  if (channels_ == 1) return static_cast<void>(std::ranges::copy(interleaved, samples.begin()));
  const auto energy = [](std::span<const float> all) {
    return std::transform_reduce(all.begin(), all.end(), all.begin(), 0.0F);
  };
  for (size_t frame = 0; frame < samples.size(); ++frame) {
    const float* first = &interleaved[frame * channels_];
    samples[frame] =
        std::accumulate(first + 1, first + channels_, *first) / static_cast<float>(channels_);
  }
  channel_energy_ += energy(interleaved);
  mixed_energy_ += energy(samples);
}

size_t Codec::read(std::span<float> samples) {
  size_t filled = 0;
  while (filled < samples.size() && !ended_) {
    interleaved_.resize(std::min<size_t>(samples.size() - filled, 8192) * channels_);
    const size_t frames = decode(interleaved_) / channels_;
    mix(std::span(interleaved_).first(frames * channels_), samples.subspan(filled, frames));
    filled += frames;
    frames_ += static_cast<int64_t>(frames);
    ended_ = frames == 0;
    if (!ended_) continue;
    finish();
    // Unrelated channels would keep ten times this.
    if (frames_ > rate_ / 10 &&
        10 * mixed_energy_ * static_cast<double>(channels_ * channels_) < channel_energy_) {
      throw InputError(
          "{} has channels in opposite phase, which cancel when they are mixed to mono. Invert "
          "one, or keep only one.",
          name());
    }
  }
  return successor_ ? filled + successor_->read(samples.subspan(filled)) : filled;
}

void Codec::hand_over(std::string_view cause) {
  successor_ = open_with_ffmpeg(path_, rate_, cause);
  std::vector<float> heard(1 << 15);
  for (int64_t left = frames_; left > 0; left -= std::ssize(heard))
    successor_->read(std::span(heard).first(std::min<size_t>(left, heard.size())));
}

bool Codec::falls_short(double announced, double frame_seconds) const {
  return static_cast<double>(frames_) < announced - std::min(rate_ * frame_seconds, announced / 10);
}

void Codec::fail_short(double announced) const {
  throw InputError(
      "{} is cut short or damaged: it holds {:.2f} s of the {:.2f} s that its header announces.",
      name(), static_cast<double>(frames_) / rate_, announced / rate_);
}

}  // namespace mgc
