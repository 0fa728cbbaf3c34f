#include "experiment/results/per_genre.h"

#include "mgc/io/csv.h"
#include "mgc/io/outputs.h"

namespace mgc {
namespace {

const std::string header =
    "name,layer,head,split,train_size,seed,condition,run,genre,precision,recall,f1,support,roc_auc,"
    "average_precision\n";

}  // namespace

std::string per_genre_csv(const Results& results) {
  std::string text = header;
  for (const auto* list : {&results.results, &results.selections}) {
    const bool selected = list == &results.selections;
    for (const Result& result : *list) {
      const ProtocolSettings& protocol = result.experiment.protocol;
      const bool among_models = selected && results.is_sweep && !results.is_probe;
      for (const auto& [genre, scores] : result.per_genre(result.main_rule())) {
        text += csv_line(
            {among_models ? "selected" : result.name(), selected ? "selected" : result.layer,
             selected ? "" : result.experiment.head.name, protocol.split,
             plain_text(protocol.train_size), plain_text(protocol.seed), result.condition,
             selected ? "" : result.run, genre, plain_text(scores.precision),
             plain_text(scores.recall), plain_text(scores.f1), plain_text(scores.support),
             plain_text(scores.roc_auc), plain_text(scores.average_precision)});
      }
    }
  }
  return text;
}

void require_replaceable_per_genre(const fs::path& folder) {
  require_replaceable(folder / per_genre_file,
                      {"a file of figures for each genre", begins_like(header)});
}

}  // namespace mgc
