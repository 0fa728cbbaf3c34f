#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "dsp/degradation/effects.h"
#include "dsp/degradation/sound.h"
#include "mgc/core/hash.h"
#include "mgc/core/text.h"

namespace mgc::dsp {
namespace {

constexpr std::string_view snr_meaning = "an SNR in dB";
constexpr size_t most_steps = 8;
constexpr size_t most_items = 100;
// Masks are drawn anew this often, so that each of a network's windows has its own.
constexpr double mask_seconds = 3;

constexpr std::array<Effect, 10> effects{
    {{"white", snr_meaning, -40, 100, add_white_noise},
     {"pink", snr_meaning, -40, 100, add_pink_noise},
     {"noise", snr_meaning, -40, 100, add_recorded_noise},
     {"gain", "a gain in dB", -80, 80, amplify},
     {"clipping", "a share of the peak", 0.001, 1, clip_peaks},
     {"lowpass", "a frequency in Hz", 50, 100'000, low_pass},
     {"pitch", "semitones", -24, 24, shift_pitch},
     {"stretch", "a speed", 0.25, 4, stretch_time},
     {"time-mask", "a share of the time", 0, 1, nullptr, mask_time},
     {"freq-mask", "a share of the bands", 0, 1, nullptr, mask_frequency}}};

// A number, with or without its unit.
double parse_amount(std::string_view text) {
  static constexpr std::array<std::pair<std::string_view, double>, 4> units{
      {{"db", 1}, {"khz", 1000}, {"hz", 1}, {"%", 0.01}}};
  if (text.starts_with('+')) text.remove_prefix(1);
  for (const auto& [unit, factor] : units) {
    if (text.ends_with(unit))
      return factor * parse_number<double>(text.substr(0, text.size() - unit.size())).value_or(NAN);
  }
  return parse_number<double>(text).value_or(NAN) + 0;  // which turns -0 into 0
}

std::string letters_of(std::string_view name) {
  std::string letters(name);
  std::erase_if(letters, [](char letter) { return letter == '-' || letter == '_'; });
  return letters;
}

// The plus of gain:+6 joins no steps.
std::vector<std::string> split_steps(const std::string& item) {
  std::vector<std::string> steps{""};
  for (size_t at = 0; at < item.size(); ++at) {
    if (item[at] == '+' && item[at + 1] >= 'a' && item[at + 1] <= 'z') {
      steps.emplace_back();
    } else {
      steps.back() += item[at];
    }
  }
  return steps;
}

// Takes the x3 off white:0..20x3.
size_t take_count(std::string& item) {
  const size_t mark = item.rfind('x');
  const auto count = parse_number<uint32_t>(item.substr(mark + 1));
  if (mark == std::string::npos || !count || *count == 0) return 1;
  item.erase(mark);
  return *count;
}

}  // namespace

Degradation::Step Degradation::parse_step(const std::string& text) {
  const size_t colon = std::min(text.find_first_of(":="), text.size());
  const auto* effect = std::ranges::find(effects, letters_of(text.substr(0, colon)),
                                         [](const Effect& one) { return letters_of(one.name); });
  if (effect == effects.end()) {
    std::vector<std::string> names(effects.size());
    std::ranges::transform(effects, names.begin(), &Effect::name);
    throw InputError(
        "the degradation \"{}\" is unknown. They are {}, each with an amount, as in "
        "white:10,white:0.{}",
        text, fmt::join(names, ", "), did_you_mean(text.substr(0, colon), names));
  }
  const std::string amounts = text.substr(std::min(colon + 1, text.size()));
  const size_t dots = amounts.find("..");
  const double first = parse_amount(amounts.substr(0, dots));
  const double last = dots == std::string::npos ? first : parse_amount(amounts.substr(dots + 2));
  for (const double amount : {first, last}) {
    if (!(amount >= effect->least && amount <= effect->most)) {
      throw InputError(
          "in \"{}\", {} takes {} from {} to {} after a colon, or a range such as {}..{}.", text,
          effect->name, effect->meaning, effect->least, effect->most, effect->least, effect->most);
    }
  }
  return {effect, std::min(first, last), std::max(first, last)};
}

std::vector<Degradation> Degradation::parse_list(const std::string& list, Use use,
                                                 const std::shared_ptr<const NoiseSource>& source) {
  std::string text = lower(list);
  std::erase(text, ' ');
  std::ranges::replace(text, ';', ',');
  std::vector<Degradation> all;
  for (std::string item : split_list(text)) {
    if (item == "clean" || item == "none") continue;
    const size_t count = use == Use::training ? take_count(item) : 1;
    const std::vector<std::string> steps = split_steps(item);
    if (steps.size() > most_steps || all.size() + count > most_items) {
      throw InputError("there may be {} degradations of {} steps each, and {} makes more.",
                       most_items, most_steps, item);
    }
    Degradation one;
    one.use_ = use;
    one.source_ = source ? source : std::make_shared<NoiseSource>();
    std::ranges::transform(steps, std::back_inserter(one.steps_), parse_step);
    if (use == Use::testing && std::ranges::contains(all, one.name(), &Degradation::name)) continue;
    for (size_t made = 0; made < count; ++made) {
      if (use == Use::training) one.copy_ = all.size();
      all.push_back(one);
    }
  }
  return all;
}

std::string Degradation::name() const {
  std::string name;
  for (const auto& [effect, low, high] : steps_) {
    name += fmt::format("{}{}:{:g}", name.empty() ? "" : "+", effect->name, low);
    if (high > low) name += fmt::format("..{:g}", high);
  }
  return name;
}

Json Degradation::recipe() const {
  // Raise `implementation` with any change that alters the sound by more than rounding.
  Json recipe{{"name", name()}, {"implementation", 1}, {"seed", source_->seed}, {"copy", copy_}};
  if (!needs_recordings()) return recipe;
  std::string recordings;
  for (const NoiseRecording& recording : source_->recordings)
    recordings += recording.facts.recording;
  recipe.update({{"recordings", hash_text(recordings)}, {"half", use_ == Use::training ? 1 : 2}});
  return recipe;
}

std::optional<double> Degradation::snr() const {
  const auto& [effect, low, high] = steps_.front();
  if (steps_.size() > 1 || effect->meaning != snr_meaning || low != high) return std::nullopt;
  return low;
}

bool Degradation::needs_recordings() const {
  return std::ranges::any_of(
      steps_, [](const Step& step) { return step.effect->on_sound == add_recorded_noise; });
}

bool Degradation::needs_spectrogram() const {
  return std::ranges::any_of(steps_,
                             [](const Step& step) { return step.effect->on_frames != nullptr; });
}

// Without the amount, so that a track meets the same noise at every SNR.
std::string Degradation::purpose(const Step& step, const std::string& recording) const {
  return fmt::format("{} {} {} {}", recording, copy_, &step - steps_.data(), step.effect->name);
}

double Degradation::amount(const Step& step, const std::string& recording) const {
  return Random(source_->seed, purpose(step, recording) + " amount").uniform(step.low, step.high);
}

int64_t Degradation::length(int64_t samples, const std::string& recording) const {
  for (const Step& step : steps_) {
    if (step.effect->on_sound == stretch_time)
      samples = stretched_length(samples, amount(step, recording));
  }
  return samples;
}

Sound Degradation::apply(Sound sound, const std::string& recording) const {
  for (const Step& step : steps_) {
    if (step.effect->on_sound == nullptr) continue;
    sound = step.effect->on_sound(
        held(sound),
        {amount(step, recording), {source_->seed, purpose(step, recording)}, *source_, use_});
  }
  return sound;
}

void Degradation::mask(const Frames& frames, const std::string& recording) const {
  if (!needs_spectrogram()) return;
  const auto mean =
      static_cast<float>(std::accumulate(frames.values.begin(), frames.values.end(), 0.0) /
                         static_cast<double>(frames.values.size()));
  const int64_t count = std::ssize(frames.values) / frames.bands;
  const int64_t parts =
      std::max(1LL, std::llround(static_cast<double>(count) / frames.per_second / mask_seconds));
  for (const Step& step : steps_) {
    if (step.effect->on_frames == nullptr) continue;
    Dose dose{amount(step, recording),
              {source_->seed, fmt::format("{} {}", purpose(step, recording), frames.start)},
              *source_,
              use_};
    for (int64_t part = 0; part < parts; ++part) {
      const int64_t begin = count * part / parts * frames.bands;
      const int64_t end = count * (part + 1) / parts * frames.bands;
      step.effect->on_frames({frames.values.subspan(begin, end - begin), frames.bands}, mean, dose);
    }
  }
}

}  // namespace mgc::dsp
