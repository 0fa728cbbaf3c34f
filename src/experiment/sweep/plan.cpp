#include "experiment/sweep/plan.h"

#include <algorithm>
#include <set>

#include "mgc/core/hash.h"
#include "mgc/core/log.h"
#include "mgc/features/extraction.h"

namespace mgc {
namespace {

void open_model(ChainPlan& plan, SweepData& data, nn::Device device, Download download) {
  if (const FeatureSource* table = data.table()) {
    const FeatureSet& features = table->layers.front();
    plan.facts = {.model = table_model,
                  .recipe = {{"values", features.identity}},
                  .width = std::ssize(features.columns),
                  .layers = {Layer::final()}};
    plan.form = features.form;
  } else {
    plan.extractor =
        make_extractor(plan.chain->extraction(), plan.chain->place_on(device), download);
    plan.facts = plan.extractor->facts();
    plan.form = FeatureForm::of(plan.facts.recipe);
  }
  plan.corpus = &data.corpus_for(plan.facts);
  const Dataset& dataset = plan.corpus->dataset();
  plan.rows =
      plan.extractor ? count_segments(dataset, *plan.extractor) : std::ssize(dataset.tracks);
}

void check_job(PlannedJob& planned, ChainPlan& plan, const SweepFolder& folder, nn::Device device,
               Download download) {
  const Job& job = planned.job;
  const ExtractorFacts& facts = plan.facts;
  planned.layers = select_layers(job.layer, facts.layers, facts.model);
  const TrainingSettings& training = job.variant->training;
  const Dataset& dataset = plan.corpus->dataset();
  const Split& split = plan.corpus->split(training);
  planned.fusion =
      &plan.fusions.try_emplace(training.fuse, training.fuse, device, download).first->second;
  FeatureForm form = planned.fusion->form_with(manifest_of(facts, planned.layers));
  form.kind = plan.form.kind;
  planned.training = std::make_unique<TrainingPlan>(training, form, dataset, split);
  if (facts.has_weights || !planned.training->head().clips)
    planned.training->require_manageable(planned.training->loaded(plan.rows));
  folder.robustness().require_possible(training.augment, dataset, facts);
  Json inputs = Json::array({on_any_processor(facts.recipe)});
  for (const Json& fused : planned.fusion->recipes())
    inputs.push_back({on_any_processor(fused.at("recipe")), fused.at("layers")});
  for (const Fold& fold : split) inputs.push_back({fold.train, fold.validation, fold.test});
  for (const dsp::Degradation& copy : folder.robustness().copies(training.augment))
    inputs.push_back(copy.recipe());
  if (const int revision = planned.training->head().revision; revision > 0)
    inputs.push_back(revision);
  planned.inputs = hash_text(inputs.dump());
  planned.finished =
      facts.has_weights ? folder.is_current(job, planned.inputs) : folder.finished(job).has_value();
}

}  // namespace

std::vector<Layer> ChainPlan::pending_layers() const {
  std::set<Layer> layers;
  for (const PlannedJob& job : jobs) {
    if (job.is_pending()) layers.insert(job.layers.begin(), job.layers.end());
  }
  return {layers.begin(), layers.end()};
}

bool ChainPlan::joins_layers() const {
  return std::ranges::any_of(
      jobs, [](const PlannedJob& job) { return job.is_pending() && job.layers.size() > 1; });
}

ChainPlan plan_chain(const Chain& chain, SweepData& data, const SweepFolder& folder,
                     nn::Device device, Download download) {
  ChainPlan plan{&chain};
  try {
    open_model(plan, data, device, download);
  } catch (const std::exception& error) {
    // What finished earlier stands, even if the model has gone since.
    for (const Job& job : chain.jobs(folder.noted_layers(chain.id))) {
      const bool finished = folder.finished(job).has_value();
      plan.jobs.push_back({job, {}, "", finished, finished ? nullptr : std::current_exception()});
    }
    if (std::ranges::any_of(plan.jobs, &PlannedJob::finished)) {
      log_warning("the finished jobs of {} stand, but cannot be checked against its weights: {}",
                  chain.variants[0]->name, message_of(error));
    }
    return plan;
  }
  for (const Job& job : chain.jobs(plan.facts.layers)) {
    PlannedJob& planned = plan.jobs.emplace_back(PlannedJob{job});
    try {
      check_job(planned, plan, folder, chain.place_on(device), download);
    } catch (const InputError&) {
      planned.fault = std::current_exception();
    }
  }
  return plan;
}

std::string message_of(const std::exception_ptr& fault) {
  try {
    std::rethrow_exception(fault);
  } catch (const std::exception& error) {
    return std::string(message_of(error));
  }
}

}  // namespace mgc
