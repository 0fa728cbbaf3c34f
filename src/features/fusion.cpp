#include "mgc/features/fusion.h"

#include "mgc/core/text.h"
#include "mgc/data/screening.h"
#include "mgc/encoders/plugin.h"

namespace mgc {
namespace {

constexpr size_t fusion_limit = 16;

std::string part_name(const std::string& model, const std::string& layer) {
  return model.empty()      ? "layer " + layer
         : layer == "final" ? model
                            : fmt::format("{}#{}", model, layer);
}

LabelledFeatures open_member(const ModelInput& member, const Dataset& dataset, int64_t pieces,
                             const fs::path& folder) {
  Manifest manifest{member, dataset};
  if (!member.extractor)
    return open_stored_features(FeatureStore(member.folder).hold().find(member.recipe), manifest,
                                pieces);
  const ExtractorFacts& facts = member.extractor->facts();
  screen_tracks(
      manifest.dataset,
      {.rate = facts.sample_rate, .least_samples = facts.least_samples, .find_repeats = false});
  member.extractor->match(dataset);
  const FeatureStore store(folder / "fused" / file_name_from(facts.model, facts.recipe.dump()));
  const auto request = ExtractionRequest::for_head(member.layers, pieces);
  return open_stored_features(
      extract_features(dataset, *member.extractor, store, request).store, manifest, pieces,
      [=](const dsp::Degradation& degradation, const Dataset& tracks) {
        return extract_degraded(tracks, *member.extractor, store, request, degradation);
      });
}

}  // namespace

Fusion::Fusion(const Experiment& experiment, nn::Device device, Download download) {
  const std::string& list = experiment.head.fuse;
  const std::vector<std::string> items = split_list(lower(trim(list)) == "none" ? "" : list, '+');
  if (items.size() > fusion_limit)
    throw InputError("--fuse takes at most {} models.", fusion_limit);
  for (const std::string& item : items) {
    const size_t mark = fs::exists(item) ? std::string::npos : item.rfind('#');
    const std::string name = item.substr(0, mark);
    const FeatureStore store(name);
    ModelInput& member = members_.emplace_back();
    if (store.has_manifest() && !find_plugin(name)) {
      const Manifest manifest = store.read_manifest();
      member = {manifest};
      member.folder = name;
      member.layers = manifest.layers_for(experiment.head.pooled_pieces());
    } else {
      const std::shared_ptr<Extractor> extractor =
          make_extractor({.model = name,
                          .max_seconds = experiment.features.max_seconds,
                          .precision = nn::name_of(device.precision)},
                         device, download);
      member = {extractor->facts(), extractor};
    }
    const std::string layers = mark != std::string::npos ? item.substr(mark + 1)
                               : member.extractor        ? "final"
                                                         : "all";
    member.layers = select_layers(layers, member.layers, name);
    if (member.layers.empty() || FeatureForm::of(member.recipe).kind == FeatureForm::Kind::waveform)
      throw InputError("{} has no features to fuse.", name);
  }
}

FeatureForm Fusion::form_with(const Provenance& model) const {
  std::vector models{model};
  models.insert(models.end(), members_.begin(), members_.end());
  return form_of(models);
}

void Fusion::join(LabelledFeatures& source, const std::vector<std::vector<Layer>>& sets,
                  int64_t pieces, const fs::path& folder) const {
  std::vector<LabelledFeatures> others;
  others.reserve(members_.size());
  for (const ModelInput& member : members_)
    others.push_back(open_member(member, source.dataset, pieces, folder));
  source.provenance.fused = provenance();
  const std::vector<Features> layers = std::exchange(source.layers, {});
  for (const std::vector<Layer>& set : sets) {
    std::vector<Features> parts;
    std::vector<std::string> names;
    for (const Layer layer : set) {
      const Features& part =
          parts.emplace_back(*std::ranges::find(layers, layer.name(), &FeatureSource::layer));
      const bool has_layers = part->form.kind == FeatureForm::Kind::embeddings;
      names.push_back(part_name(has_layers ? "" : source.provenance.model, part->layer));
    }
    for (const LabelledFeatures& other : others) {
      for (const Features& part : other.layers) {
        parts.push_back(part);
        names.push_back(part_name(other.provenance.model, part->layer));
      }
    }
    source.layers.emplace_back(side_by_side(parts, names))->layer = name_of(set);
  }
}

}  // namespace mgc
