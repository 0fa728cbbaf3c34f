"""Which Reference a model has, and those whose front end is a mel spectrogram."""

from pathlib import Path
from typing import Any

import numpy
import torch
import transformers
from torch.nn.functional import pad
from transformers import audio_utils

from conformers import Mert2, MuQ, mel_power
from reference import AST, Reference, Settings, States, read_settings

# The published builds, where they are not the defaults of a config.
MUQ: Settings = {
    "stat": {"melspec_2048_mean": 6.768444971712967, "melspec_2048_std": 18.417922652295623},
    "w2v2_config": {
        "hidden_act": "swish",
        "position_embeddings_type": "rotary",
        "num_attention_heads": 16,
        "intermediate_size": 4096,
    },
}
MAEST: tuple[Settings, Settings] = (
    {"num_mel_bins": 96, "max_length": 1876},
    {
        "feature_extractor_type": "MAESTFeatureExtractor",
        "num_mel_bins": 96,
        "max_length": 1876,
        "n_fft": 512,
        "hop_length": 256,
    }
    | {"log_compression": "logC", "mean": 2.06755686098554, "std": 1.268292820667291},
)
LARGE: Settings = {
    "hidden_size": 1024,
    "num_attention_heads": 16,
    "intermediate_size": 4096,
    "num_hidden_layers": 24,
    "feat_extract_norm": "layer",
    "do_stable_layer_norm": True,
}
# The builds of configs/table1.json, in its order.
TABLE_1: dict[str, tuple[str, Settings]] = {
    "hubert-large": ("hubert", LARGE),
    "wav2vec2-large-st": ("wav2vec2", LARGE),
    "wav2vec2-large": ("wav2vec2", LARGE | {"feat_extract_norm": "group", "do_stable_layer_norm": False}),
    "wav2vec2-base": ("wav2vec2", {}),
    "wavlm-large": ("wavlm", LARGE),
    "wavlm-base-plus": ("wavlm", {}),
    "wavlm-base": ("wavlm", {}),
}
LARGER_CLAP: tuple[Settings, Settings] = (
    {
        "audio_config": {"patch_embeds_hidden_size": 128, "hidden_size": 1024, "depths": [2, 2, 12, 2]},
        "text_config": {"num_hidden_layers": 1},
    },
    {"truncation": "rand_trunc", "frequency_min": 50},
)


class WithFrontEnd(Reference):
    """Its export takes the waveform, so the preprocessor is written again in a form that traces."""

    def front_end(self, waveform: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def hear(self, batch: torch.Tensor, samples: int) -> States:
        states: States = self(batch)
        return states

    def encode(self, window: Any) -> States:
        return self.hear(self.prepare(window), len(window))

    def for_export(self, samples: Any) -> torch.Tensor:
        return torch.as_tensor(samples)[None]

    def exported(self, batch: torch.Tensor) -> States:
        return self.hear(self.front_end(batch), batch.shape[1])


class Whisper(WithFrontEnd):
    @classmethod
    def classes(cls, model_type: str) -> tuple[Any, Any]:
        return transformers.WhisperModel, transformers.WhisperFeatureExtractor

    def load(self, source: str | Path, revision: str) -> Any:
        return super().load(source, revision).encoder

    def contract(self) -> Settings:
        preprocessor = self.preprocessor
        frames = {"frame_length": preprocessor.n_fft, "frame_hop": 2 * preprocessor.hop_length}
        return frames | {"normalize": False, "window_samples": preprocessor.n_samples}

    def front_end(self, waveform: torch.Tensor) -> torch.Tensor:
        own = self.preprocessor
        padded = pad(waveform, (0, own.n_samples))[:, : own.n_samples]
        power = mel_power(padded, own.n_fft, own.hop_length, own.mel_filters)[:, :-1]
        logarithm = power.clamp_min(1e-10).log10().transpose(1, 2)
        return (torch.maximum(logarithm, logarithm.max() - 8) + 4) / 4

    def heard(self, samples: int) -> int:
        hop = int(2 * self.preprocessor.hop_length)
        return (samples + hop - 1) // hop

    def hear(self, batch: torch.Tensor, samples: int) -> States:
        return tuple(state[:, : self.heard(samples)] for state in self(batch))


class Qwen2Audio(Whisper):
    mask: torch.Tensor | None = None

    @classmethod
    def classes(cls, model_type: str) -> tuple[Any, Any]:
        return transformers.Qwen2AudioForConditionalGeneration, transformers.WhisperFeatureExtractor

    def load(self, source: str | Path, revision: str) -> Any:
        settings = self.settings.get("audio_config", self.settings)
        names = {r"^(model\.)?audio_tower\.": ""}
        return self.load_as(transformers.Qwen2AudioEncoder, settings, source, revision, key_mapping=names)

    def run(self, batch: torch.Tensor) -> torch.Tensor:
        final: torch.Tensor = self.model(batch, attention_mask=self.mask).last_hidden_state
        return final

    def hear(self, batch: torch.Tensor, samples: int) -> States:
        """The whole model masks the padding so."""
        frames = self.model.config.max_source_positions
        self.mask = (torch.arange(frames, device=batch.device) < self.heard(samples)).expand(1, 1, frames, -1)
        states = super().hear(batch, samples)
        self.mask = None
        return tuple(
            state[:, : self.heard(samples) // 2] if name == "final" else state
            for name, state in zip(self.layer_names, states, strict=True)
        )


class Clap(WithFrontEnd):
    @classmethod
    def classes(cls, model_type: str) -> tuple[Any, Any]:
        return transformers.ClapModel, transformers.ClapFeatureExtractor

    def load(self, source: str | Path, revision: str) -> Any:
        settings = self.settings.get("audio_config", self.settings)
        settings = settings | {"projection_dim": self.settings.get("projection_dim", 512)}
        if settings.get("enable_fusion"):
            raise ValueError(f"{source} sets enable_fusion, which hears a track by chance")
        return self.load_as(transformers.ClapAudioModelWithProjection, settings, source, revision)

    @property
    def blocks(self) -> torch.nn.ModuleList:
        stages: torch.nn.ModuleList = self.model.audio_model.audio_encoder.layers
        return stages

    def run(self, batch: torch.Tensor) -> torch.Tensor:
        final: torch.Tensor = self.model(batch).audio_embeds[:, None]
        return final

    def contract(self) -> Settings:
        own = self.preprocessor
        frames = {"frame_length": own.fft_window_size, "frame_hop": own.hop_length}
        return frames | {"normalize": False, "window_samples": own.nb_max_samples}

    def front_end(self, waveform: torch.Tensor) -> torch.Tensor:
        own = self.preprocessor
        repeated = waveform.repeat(1, own.nb_max_samples // waveform.shape[1])
        filled = pad(repeated, (0, own.nb_max_samples))[:, : own.nb_max_samples].double()
        power = mel_power(filled, own.fft_window_size, own.hop_length, own.mel_filters_slaney)
        return 10 * power.clamp_min(1e-10).log10().float()[:, None]


class W2vBert(WithFrontEnd):
    @classmethod
    def classes(cls, model_type: str) -> tuple[Any, Any]:
        return transformers.Wav2Vec2BertModel, transformers.SeamlessM4TFeatureExtractor

    def contract(self) -> Settings:
        return {"normalize": False, "frame_length": 560, "frame_hop": 320}

    def prepare(self, samples: Any) -> torch.Tensor:
        """Without the padding of an odd last frame."""
        return super().prepare(samples)[:, : (len(samples) - 240) // 320]

    def front_end(self, waveform: torch.Tensor) -> torch.Tensor:
        frames = (waveform.double() * 2**15).unfold(1, 400, 160)
        frames = frames - frames.mean(2, keepdim=True)
        frames = frames - 0.97 * torch.cat([frames[..., :1], frames[..., :-1]], 2)
        window, filters = (
            torch.tensor(part).to(frames)
            for part in (self.preprocessor.window, self.preprocessor.mel_filters)
        )
        bands = (
            (torch.fft.rfft(frames * window, 512).abs().square() @ filters)
            .clamp_min(1.192092955078125e-07)
            .log()
        )
        bands = (bands - bands.mean(1)) / (bands.var(1) + 1e-7).sqrt()
        pairs: torch.Tensor = bands.unfold(1, 2, 2).transpose(2, 3).flatten(2).float()
        return pairs


class Maest(Reference):
    """Its preprocessor comes as code in its repository, and is made of these steps of transformers."""

    def contract(self) -> Settings:
        own = self.preprocessor
        frames = {"input": "mel", "frame_length": own.n_fft, "frame_hop": own.hop_length}
        return super().contract() | frames | {"window_samples": (own.max_length - 1) * own.hop_length}

    def prepare(self, samples: Any) -> torch.Tensor:
        own = self.preprocessor
        filters = audio_utils.mel_filter_bank(
            own.n_fft // 2 + 1, own.num_mel_bins, 0, self.rate / 2, self.rate, "slaney", "slaney"
        )
        window = audio_utils.window_function(own.n_fft, "hann")
        power = audio_utils.spectrogram(
            samples,
            window,
            own.n_fft,
            own.hop_length,
            power=2,
            mel_filters=filters,
            mel_floor=1e-30,
            pad_mode="constant",
        )
        bands = torch.tensor(numpy.log10(1 + 10_000 * power.T))[: own.max_length]
        bands = pad(bands, (0, 0, 0, own.max_length - len(bands)))[None].float()
        normalised: torch.Tensor = (bands - own.mean) / (2 * own.std) if own.do_normalize else bands
        return normalised


FAMILIES: dict[str, type[Reference]] = {
    "clap": Clap,
    "clap_audio_model": Clap,
    "mert2": Mert2,
    "muq": MuQ,
    "qwen2_audio": Qwen2Audio,
    "qwen2_audio_encoder": Qwen2Audio,
    "wav2vec2-bert": W2vBert,
    "whisper": Whisper,
}


def open_reference(source: str | Path, depth: int | None = None, revision: str = "main") -> Reference:
    model_type = read_settings(source, "config.json", revision).get("model_type", "muq")
    if model_type == AST:
        settings = transformers.ASTFeatureExtractor.get_feature_extractor_dict(source, revision=revision)[0]
        if settings.get("feature_extractor_type") == "MAESTFeatureExtractor":
            return Maest(source, depth, revision)
    return FAMILIES.get(model_type, Reference)(source, depth, revision)


def write_random_checkpoint(
    folder: Path, model_type: str, settings: Settings, preprocessing: Settings, seed: int = 0
) -> Path:
    """Saves a model in which every tensor is random."""
    FAMILIES.get(model_type, Reference).write_random(folder, model_type, settings, preprocessing, seed)
    return folder
