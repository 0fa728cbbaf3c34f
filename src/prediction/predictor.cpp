#include "mgc/prediction/predictor.h"

#include "mgc/core/finite.h"
#include "mgc/core/parallel.h"
#include "mgc/data/screening.h"
#include "mgc/data/table.h"
#include "mgc/eval/calibration.h"
#include "mgc/experiment/training.h"

namespace mgc {

void to_json(Json& json, const Decision& decision) {
  json = {{"genre", decision.genre.empty() ? Json() : Json(decision.genre)},
          {"probabilities", decision.probabilities}};
  if (!decision.genres.empty()) json["genres"] = decision.genres;
}

Predictor::Predictor(SavedModel model, nn::Device device, const std::string& encoders)
    : model_(std::move(model)), device_(device) {
  interpret_json(model_.source, [&] {
    position_of_rule(model_.rule);  // which refuses an unknown one
    if (classes().size() < 2 || !(model_.temperature >= 0.01 && model_.temperature <= 100))
      throw InputError("{} is damaged: its classes or its temperature are out of range.",
                       model_.source);
    device_.precision = nn::precision_named(model_.experiment.features.precision);
    head_ = find_head(model_.experiment.head);
    inputs_ = open_inputs(model_, encoders, device);
    if (inputs_.empty()) input_ = model_.features.uses.is_null() ? Input::embeddings : Input::table;
    for (const ModelInput& input : inputs_) {
      input.extractor->load({input.layers, std::nullopt});
      const ExtractorFacts& facts = input.extractor->facts();
      const FeatureForm::Kind kind = FeatureForm::of(facts.recipe).kind;
      const double clip = input.settings().clip;
      clip_seconds_ =
          std::max({clip_seconds_, clip, head_.input.clips ? head_.input.clips->seconds : 0});
      for (const Layer layer : input.layers) {
        parts_.push_back({static_cast<size_t>(facts.width_of(layer)),
                          kind == FeatureForm::Kind::columns && clip == 0, facts.is_in_order});
      }
    }
    if (!inputs_.empty()) form_ = form_of({inputs_.begin(), inputs_.end()});
    segmenting_ = segmenting_for(model_.experiment.head, head_, form_);
  });
}

int Predictor::files_at_once() const {
  int most = head_.cost.large_network ? 1 : std::min(thread_count(), 8);
  for (const ModelInput& input : inputs_)
    most = std::min(most, input.extractor->facts().calls_at_once);
  return most;
}

void Predictor::load_heads(const SegmentMatrix& features) const {
  const std::lock_guard lock(mutex_);
  if (!heads_.empty()) return;
  const TrainingTask task{.classes = static_cast<int>(classes().size()),
                          .kind = model_.experiment.data.task()};
  std::vector<std::unique_ptr<Classifier>> heads;
  for (const StoredTensors& state : model_.heads) {
    // A stored scaler does all that it was fitted to do, whichever kind is named here.
    heads.push_back(make_classifier(
        head_, state.contains("scaler.mean") ? Preparation::fill : Preparation::none, task.kind,
        device_));
    try {
      heads.back()->load(state, task.shape_for(features));
    } catch (const InputError& error) {
      throw InputError("the head of {} is damaged, or not made for these features: {}.",
                       model_.source, error.what());
    }
  }
  heads_ = std::move(heads);
}

std::vector<float> Predictor::predict(const FeatureSource& features) const {
  const SegmentMatrix matrix = features.load(segmenting_);
  if (const int64_t width = model_.features.width;
      input_ == Input::embeddings && width > 0 &&
      segmenting_.loaded({1, width}, 1).width != matrix.width)
    throw InputError("{} takes features of width {}, and {} has others.", model_.source, width,
                     features.open(0).at(0).name);
  load_heads(matrix);
  std::vector<size_t> tracks(matrix.offsets.size() - 1);
  std::iota(tracks.begin(), tracks.end(), 0);
  std::vector<float> mean = mean_probabilities(heads_.size(), [&](size_t head) {
    return heads_[head]->predict(matrix, tracks, /*is_test_fold=*/false);
  });
  if (!all_finite(mean)) throw InputError("the head of {} overflows on this input.", model_.source);
  return mean;
}

bool Predictor::reads_whole_tracks() const {
  return segmenting_.pool != Pool::none || head_.input.whole_tracks || parts_.front().is_summary;
}

Predictor::Rows Predictor::extract(const Extractor::Source& source,
                                   const std::function<void(Rows&)>& more) const {
  Rows rows(parts_.size());
  size_t first_part = 0;
  for (const ModelInput& input : inputs_) {
    const ExtractorFacts& facts = input.extractor->facts();
    require_long_enough(source.track, facts.sample_rate, facts.least_samples);
    input.extractor->extract(source, [&](const Extractor::Piece& piece) {
      std::vector<float>& own = rows.at(
          first_part + (std::ranges::find(input.layers, piece.layer) - input.layers.begin()));
      if (!piece.append_segments_to(own))
        throw InputError("{} gives NaN or infinity for {}.", facts.model,
                         source.track.source.string());
      if (more) more(rows);
    });
    first_part += input.layers.size();
  }
  return rows;
}

Track Predictor::track_of(std::span<const float> samples, int rate, const std::string& name) const {
  if (input_ != Input::audio) throw InputError("{} was not trained on audio.", model_.source);
  return {.source = name, .audio = {rate, std::ssize(samples)}};
}

Predictor::Rows Predictor::encode(std::span<const float> samples, int rate,
                                  const std::string& name) const {
  return extract({.track = track_of(samples, rate, name), .samples = samples}, {});
}

std::vector<float> Predictor::judge(Rows rows) const {
  std::vector<Features> parts;
  for (size_t part = 0; part < parts_.size(); ++part) {
    const size_t count = rows[part].size() / parts_[part].width;
    SegmentMatrix track = matrix_of_rows(std::move(rows[part]), count);
    track.offsets = {0, track.rows()};
    parts.push_back(features_in_memory(std::move(track)));
  }
  const Features features = side_by_side(parts, Row(parts.size()));
  features->form = form_;
  return predict(*features);
}

Decision Predictor::classify(const fs::path& file) const {
  if (input_ == Input::audio) return classify(HeardFile(file));
  Ballot ballot(classes().size());
  ballot.add(predict(*features_in_files({file})));
  return decide(ballot);
}

Decision Predictor::classify(const HeardFile& file) const {
  return classify(file.source(), file.levels());
}

Decision Predictor::classify(const Recording& recording) const {
  const auto& [name, rate, samples] = recording;
  return classify({.track = track_of(samples, rate, name), .samples = samples},
                  measure_levels(*stream_of(samples, rate)));
}

Decision Predictor::classify(const Extractor::Source& source, const Levels& levels) const {
  if (levels.is_silent())
    throw InputError("{} is silent, so it has no genre.", source.track.source.string());
  Ballot ballot(classes().size());
  const auto vote = [&](Rows& rows) { ballot.add(judge(std::exchange(rows, Rows(rows.size())))); };
  // Where each row is judged alone, long audio is never held whole.
  if (parts_.size() == 1 && !reads_whole_tracks() && !head_.input.clips) {
    extract(source, vote);
  } else {
    ballot.add(judge(extract(source, {})));
  }
  return decide(ballot);
}

std::vector<std::pair<std::string, Decision>> Predictor::classify_rows(
    const fs::path& table) const {
  NewRows rows = interpret_json(model_.source, [&] {
    return read_new_rows(table, model_.features.uses, model_.features.recipe.at("columns"));
  });
  const std::vector<float> probabilities =
      predict(*features_in_memory(matrix_of_rows(std::move(rows.values), rows.names.size())));
  std::vector<std::pair<std::string, Decision>> decisions;
  for (const std::string& name : rows.names) {
    Ballot ballot(classes().size());
    ballot.add(
        std::span(probabilities).subspan(decisions.size() * classes().size(), classes().size()));
    decisions.emplace_back(name, decide(ballot));
  }
  return decisions;
}

Decision Predictor::decide(const Ballot& ballot) const {
  if (ballot.is_empty()) return {};
  const std::vector<float> means = ballot.means();
  const bool is_tagging = model_.experiment.data.task() == Task::tagging;
  const std::vector<double> probabilities = is_tagging
                                                ? std::vector<double>(means.begin(), means.end())
                                                : tempered(means, model_.temperature);
  Decision decision{classes()[ballot.winner(model_.rule)]};
  for (size_t index = 0; index < classes().size(); ++index)
    decision.probabilities[classes()[index]] = probabilities[index];
  for (const int label : is_tagging ? ballot.likely_classes() : std::vector<int>())
    decision.genres.push_back(classes()[label]);
  return decision;
}

}  // namespace mgc
