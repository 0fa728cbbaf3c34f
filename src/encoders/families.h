#pragma once

#include "encoders/native.h"

// A new family is one function, in a file of its own, and one line here: its config's model_type,
// the function, whether it has a preprocessor's config, and a part of the name of each tensor that
// it reads, if it is only one part of its checkpoint.
// clang-format off
#define MGC_FAMILIES(X) \
  X("audio-spectrogram-transformer", ast_architecture, true, "") \
  X("clap", clap_architecture, true, "audio_") \
  X("clap_audio_model", clap_architecture, true, "") \
  X("hubert", wav2vec2_architecture, true, "") \
  X("mert2", mert2_architecture, false, "") \
  X("mert_model", wav2vec2_architecture, true, "") \
  X("muq", muq_architecture, false, "") \
  X("qwen2_audio", qwen2_audio_architecture, true, "audio_tower.") \
  X("qwen2_audio_encoder", qwen2_audio_architecture, true, "") \
  X("wav2vec2", wav2vec2_architecture, true, "") \
  X("wavlm", wav2vec2_architecture, true, "") \
  X("whisper", whisper_architecture, true, "encoder.")
// clang-format on

namespace mgc {

// NOLINTBEGIN(readability-redundant-declaration)
#define MGC_DECLARE(type, function, has_preprocessor, part) \
  Architecture function(const ConfigReader& config, const ConfigReader& preprocessor);
MGC_FAMILIES(MGC_DECLARE)
#undef MGC_DECLARE
// NOLINTEND(readability-redundant-declaration)

struct Family {
  Architecture (*read)(const ConfigReader& config, const ConfigReader& preprocessor);
  bool has_preprocessor;
  std::string_view part;
};

/// Refuses a model_type that mgc does not run.
Family family_of(const ConfigReader& config);

Architecture read_architecture(const ModelFiles& files);

}  // namespace mgc
