"""MuQ and MERT-v2 in PyTorch, since transformers lacks them.

tests/encoders/test_conformers.py holds these against outputs of the authors' own code.
"""

import json
import zlib
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import nn
from torch.nn import functional
from transformers import Wav2Vec2ConformerConfig, audio_utils
from transformers.models.wav2vec2_conformer.modeling_wav2vec2_conformer import Wav2Vec2ConformerEncoder
from transformers.utils import cached_file

from reference import Reference, Settings, randomise


def mel_power(waveform: torch.Tensor, fft: int, hop: int, filters: Any) -> torch.Tensor:
    """[batch, frames, bands], with mirrored edges."""
    window = torch.hann_window(fft, dtype=waveform.dtype, device=waveform.device)
    power = torch.stft(waveform, fft, hop, window=window, return_complex=True).abs().square()
    return power.transpose(1, 2) @ torch.tensor(filters).to(power)


def htk_decibels(waveform: torch.Tensor, rate: int, fft: int, hop: int, bands: int) -> torch.Tensor:
    filters = audio_utils.mel_filter_bank(fft // 2 + 1, bands, 0, rate / 2, rate)
    return 10 * mel_power(waveform.float(), fft, hop, filters)[:, :-1].clamp_min(1e-10).log10()


def group(parts: dict[str, Any]) -> Any:
    """A module that only gives its parts the names that they have in a checkpoint."""
    module = nn.Module()
    for name, part in parts.items():
        setattr(module, name, part)
    return module


class OwnModel(Reference):
    """It takes the waveform as it is."""

    @classmethod
    def build(cls, settings: Settings) -> Any:
        raise NotImplementedError

    @classmethod
    def write_random(
        cls, folder: Path, model_type: str, settings: Settings, preprocessing: Settings, seed: int
    ) -> None:
        state = cls.build(settings).state_dict()
        for name, tensor in state.items():  # by name, so that their order does not matter
            randomise(name, tensor, torch.Generator().manual_seed(zlib.crc32(name.encode()) ^ seed))
        folder.mkdir(parents=True, exist_ok=True)
        save_file(state, folder / "model.safetensors", {"format": "pt"})
        typed = settings if model_type == "muq" else settings | {"model_type": model_type}
        (folder / "config.json").write_text(json.dumps(typed), encoding="utf-8")

    def load(self, source: str | Path, revision: str) -> Any:
        model = self.build(self.settings)
        state = load_file(str(cached_file(source, "model.safetensors", revision=revision)))
        if missing := model.load_state_dict(state, strict=False).missing_keys:
            raise ValueError(f"{source} lacks the tensors {', '.join(missing)}")
        return model

    def load_preprocessor(self, source: str | Path, revision: str) -> Any:
        return None

    @property
    def rate(self) -> int:
        return int(self.settings.get("sampling_rate", 24_000))

    def contract(self) -> Settings:
        hop, least = 4 * self.settings.get("hop_length", 240), self.settings.get("n_fft", 2048) // 2 + 1
        return {"normalize": False, "frame_length": hop, "frame_hop": hop, "least_samples": least}

    def prepare(self, samples: Any) -> torch.Tensor:
        return torch.as_tensor(samples)[None]


class MuQ(OwnModel):
    @classmethod
    def build(cls, settings: Settings) -> Any:
        channels, width = settings.get("conv_dim", 512), settings.get("encoder_dim", 1024)

        def residual(inputs: int) -> Any:
            shapes = {1: (inputs, 2), 2: (channels, 1), 3: (inputs, 2)}
            layers = {
                f"conv{n}": nn.Conv2d(width, channels, 3, stride, 1) for n, (width, stride) in shapes.items()
            }
            return group(layers | {f"bn{n}": nn.BatchNorm2d(channels) for n in shapes})

        sizes = {"hidden_size": width, "num_hidden_layers": settings.get("encoder_depth", 12)}
        config = Wav2Vec2ConformerConfig(**settings["w2v2_config"] | sizes, attn_implementation="sdpa")
        conformer = Wav2Vec2ConformerEncoder(config)
        del conformer.pos_conv_embed  # which it never calls
        front = {
            "conv": nn.ModuleList([residual(1), residual(channels)]),
            "linear": nn.Linear(32 * channels, width),
        }
        return group({"model": group({"conv": group(front), "conformer": conformer})})

    @property
    def blocks(self) -> nn.ModuleList:
        blocks: nn.ModuleList = self.model.model.conformer.layers
        return blocks

    def run(self, batch: torch.Tensor) -> torch.Tensor:
        model, stat = self.model.model, self.settings["stat"]
        x = (htk_decibels(batch, self.rate, 2048, 240, 128) - stat["melspec_2048_mean"]) / stat[
            "melspec_2048_std"
        ]
        x = x.transpose(1, 2)[:, None].to(batch.dtype)
        for one in model.conv.conv:
            x = (one.bn2(one.conv2(one.bn1(one.conv1(x)).relu())) + one.bn3(one.conv3(x))).relu()
        final: torch.Tensor = model.conformer(
            model.conv.linear(x.flatten(1, 2).transpose(1, 2))
        ).last_hidden_state
        return final


def over_time(convolution: nn.Module, x: torch.Tensor) -> torch.Tensor:
    result: torch.Tensor = convolution(x.transpose(1, 2)).transpose(1, 2)
    return result


class Mert2Block(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        width, inner, taps = (
            settings[key] for key in ("hidden_size", "intermediate_size", "conv_depthwise_kernel_size")
        )
        self.heads, self.base = settings["num_attention_heads"], settings["rotary_embedding_base"]

        def norm() -> nn.LayerNorm:
            return nn.LayerNorm(width, settings["layer_norm_eps"])

        self.ffn1, self.ffn2 = (
            group({"w_1": nn.Linear(width, inner), "w_2": nn.Linear(inner, width)}) for _ in range(2)
        )
        self.ffn1_layer_norm, self.attn_layer_norm, self.ffn2_layer_norm, self.final_layer_norm = (
            norm() for _ in range(4)
        )
        self.attn = group(
            {f"{name}_proj": nn.Linear(width, width) for name in ("query", "key", "value", "out")}
        )
        steps = {
            "1": nn.Conv1d(width, 2 * width, 1, bias=False),
            "3": nn.Conv1d(width, width, taps, padding=taps // 2, groups=width, bias=False),
            "4": nn.ModuleDict({"1": norm()}),
            "6": nn.Conv1d(width, width, 1, bias=False),
        }
        self.conv_module = group({"layer_norm": norm(), "conv_block": group(steps)})

    def attend(self, x: torch.Tensor) -> torch.Tensor:
        query, key, value, out = self.attn.children()
        size = query.out_features // self.heads
        speeds = 1 / self.base ** (torch.arange(0, size, 2.0, device=x.device) / size)
        angles = torch.arange(x.shape[1], device=x.device)[:, None] * speeds
        cosine, sine = angles.cos().to(x), angles.sin().to(x)
        parts = [part(x).unflatten(2, (self.heads, size)).transpose(1, 2) for part in (query, key, value)]
        for index, (first, second) in enumerate(part.chunk(2, 3) for part in parts[:2]):
            parts[index] = torch.cat([first * cosine - second * sine, second * cosine + first * sine], 3)
        result: torch.Tensor = out(
            functional.scaled_dot_product_attention(parts[0], parts[1], parts[2]).transpose(1, 2).flatten(2)
        )
        return result

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x + self.ffn1.w_2(functional.gelu(self.ffn1.w_1(self.ffn1_layer_norm(x)))) / 2
        x = x + self.attend(self.attn_layer_norm(x))
        gate, depthwise, norm, pointwise = self.conv_module.conv_block.children()
        mixed = over_time(depthwise, functional.glu(over_time(gate, self.conv_module.layer_norm(x))))
        x = x + over_time(pointwise, functional.gelu(norm["1"](mixed)))
        x = x + self.ffn2.w_2(functional.gelu(self.ffn2.w_1(self.ffn2_layer_norm(x)))) / 2
        result: torch.Tensor = self.final_layer_norm(x)
        return result


class Mert2(OwnModel):
    @staticmethod
    def with_defaults(settings: Settings) -> Settings:
        sizes = {
            "hidden_size": 1024,
            "intermediate_size": 4096,
            "num_hidden_layers": 24,
            "num_attention_heads": 16,
        }
        sizes |= {"conv_depthwise_kernel_size": 31, "rotary_embedding_base": 10_000}
        sizes |= {"num_mel_bins": 128, "n_fft": 2048, "hop_length": 240}
        whole = sizes | {"layer_norm_eps": 1e-5, "subsampling_layer_norm_eps": 1e-6} | settings
        stages = {
            "subsampling_channels": [whole["num_mel_bins"], 512, whole["hidden_size"]],
            "subsampling_depths": [3, 4, 5],
        }
        return stages | whole

    @classmethod
    def build(cls, settings: Settings) -> Any:
        settings = cls.with_defaults(settings)
        widths, epsilon = settings["subsampling_channels"], settings["subsampling_layer_norm_eps"]

        def convnext(width: int) -> Any:
            response = group(
                {name: nn.Parameter(torch.zeros(1, 1, 4 * width)) for name in ("weight", "bias")}
            )
            steps = {
                "0": nn.LayerNorm(width, epsilon),
                "1": nn.Linear(width, 4 * width),
                "3": response,
                "4": nn.Linear(4 * width, width),
            }
            depthwise = group({"1": nn.Conv1d(width, width, 7, padding=3, groups=width)})
            return group({"depthwise_block": depthwise, "pointwise_block": group(steps)})

        stages = nn.ModuleList()
        for index, (width, depth) in enumerate(zip(widths, settings["subsampling_depths"], strict=True)):
            halving = {
                "0": nn.LayerNorm(widths[index - 1], epsilon),
                "2": nn.Conv1d(widths[index - 1], width, 2, 2),
            }
            layers = nn.ModuleList(convnext(width) for _ in range(depth))
            stages.append(
                group({"resampling_layer": group(halving if index else {}), "convnext_layers": layers})
            )
        statistics = group({name: nn.Parameter(torch.ones(widths[0])) for name in ("mel_mean", "mel_std")})
        blocks = nn.ModuleList(Mert2Block(settings) for _ in range(settings["num_hidden_layers"]))
        return group({"feature_extractor": statistics, "subsampling_module": stages, "layers": blocks})

    def run(self, batch: torch.Tensor) -> torch.Tensor:
        settings, statistics = self.with_defaults(self.settings), self.model.feature_extractor
        x = htk_decibels(
            batch, self.rate, settings["n_fft"], settings["hop_length"], settings["num_mel_bins"]
        )
        x = (x.to(batch.dtype) - statistics.mel_mean) / statistics.mel_std.clamp_min(1e-5)
        for stage in self.model.subsampling_module:
            if halving := list(stage.resampling_layer.children()):
                x = over_time(halving[1], halving[0](x))
            for layer in stage.convnext_layers:
                norm, expand, response, contract = layer.pointwise_block.children()
                wide = functional.gelu(expand(norm(over_time(next(layer.depthwise_block.children()), x))))
                size = torch.linalg.vector_norm(wide, dim=1, keepdim=True)
                x = x + contract(wide * (1 + response.weight * size / (size.mean() + 1e-6)) + response.bias)
        for block in self.blocks:
            x = block(x)
        return x
