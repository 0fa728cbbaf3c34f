#include "experiment/sweep/plan.h"

#include <algorithm>
#include <set>

#include "mgc/core/hash.h"
#include "mgc/core/log.h"

namespace mgc {
namespace {

void check_job(PlannedJob& planned, const ExtractorFacts& facts, Corpus& corpus,
               const SweepFolder& folder) {
  const Job& job = planned.job;
  planned.layer = select_layers(job.layer, facts.layers, facts.model).front();
  Json inputs = Json::array({facts.recipe});
  inputs[0].erase("arithmetic");  // a job that one kind of processor finished stands on any
  for (const Fold& fold : corpus.split(job.variant->training))
    inputs.push_back({fold.train, fold.validation, fold.test});
  planned.inputs = hash_text(inputs.dump());
  planned.finished =
      facts.has_weights ? folder.is_current(job, planned.inputs) : folder.finished(job).has_value();
}

}  // namespace

std::vector<Layer> ChainPlan::pending_layers() const {
  std::set<Layer> layers;
  for (const PlannedJob& job : jobs) {
    if (job.is_pending()) layers.insert(job.layer);
  }
  return {layers.begin(), layers.end()};
}

ChainPlan plan_chain(const Chain& chain, SweepData& data, const SweepFolder& folder,
                     nn::Device device, Download download) {
  ChainPlan plan{&chain};
  try {
    std::unique_ptr<Extractor> extractor =
        make_extractor(chain.extraction(), chain.place_on(device), download);
    plan.corpus = &data.corpus_for(extractor->facts());
    plan.extractor = std::move(extractor);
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
  for (const Job& job : chain.jobs(plan.extractor->facts().layers)) {
    PlannedJob& planned = plan.jobs.emplace_back(PlannedJob{job});
    try {
      check_job(planned, plan.extractor->facts(), *plan.corpus, folder);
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
