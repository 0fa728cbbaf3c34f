"""transformers' models as mgc defines their layers, for the export, the tests and the benchmark."""

import json
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.utils import cached_file

transformers.logging.disable_progress_bar()
transformers.logging.set_verbosity_error()

AST = "audio-spectrogram-transformer"
Settings = dict[str, Any]
States = tuple[torch.Tensor, ...]


def read_settings(source: str | Path, name: str, revision: str = "main") -> Settings:
    settings: Settings = json.loads(
        Path(str(cached_file(source, name, revision=revision))).read_text(encoding="utf-8")
    )
    return settings


def update_json(path: Path, changes: Settings) -> None:
    path.write_text(json.dumps(json.loads(path.read_text(encoding="utf-8")) | changes), encoding="utf-8")


def randomise(name: str, tensor: torch.Tensor, generator: torch.Generator) -> None:
    """transformers' own initialisation would hide faults: its biases are zero and its attention is
    nearly uniform."""
    if not tensor.is_floating_point():
        return
    tensor.normal_(generator=generator)
    if name.endswith("_std"):
        tensor.add_(20)  # in decibels
    elif tensor.dim() == 1:
        tensor.mul_(0.2).add_(1 if name.endswith(("weight", "_var")) else 0)
    elif name.endswith(("weight", "original1")) and "rel_attn_embed" not in name:
        tensor.div_(tensor[0].numel() ** 0.5)


class Reference(torch.nn.Module):
    """Returns layers 0 to N and final. With `depth`, no block past it runs and final is left out.

    A depth of 0 is for preparing audio, and reads no weights of transformers' models.

    This one is for any model that takes a waveform, and for AST. families.py has the others.
    """

    def __init__(self, source: str | Path, depth: int | None = None, revision: str = "main") -> None:
        super().__init__()
        self.settings = read_settings(source, "config.json", revision)
        self.model_type: str = self.settings.get("model_type", "")
        self.depth = depth
        self.model = self.load(source, revision)
        self.preprocessor = self.load_preprocessor(source, revision)
        if depth is not None:
            del self.blocks[depth:]
        self.layer_names = [str(index) for index in range(len(self.blocks) + 1)]
        if depth is None:
            self.layer_names.append("final")
        self.eval().requires_grad_(False)

    @classmethod
    def classes(cls, model_type: str) -> tuple[Any, Any]:
        """Those of the model and of its preprocessor."""
        # MERT's own classes come as code in its repository. With the options that mgc accepts, they
        # compute what HuBERT's do, so that code need not be run.
        config = transformers.AutoConfig.for_model("hubert" if model_type == "mert_model" else model_type)
        preprocessor = (
            transformers.ASTFeatureExtractor if model_type == AST else transformers.Wav2Vec2FeatureExtractor
        )
        return transformers.MODEL_MAPPING[type(config)], preprocessor

    @classmethod
    def write_random(
        cls, folder: Path, model_type: str, settings: Settings, preprocessing: Settings, seed: int
    ) -> None:
        architecture, preprocessor = cls.classes(model_type)
        model = architecture(architecture.config_class(**settings))
        generator = torch.Generator().manual_seed(seed)
        for name, tensor in model.state_dict().items():
            randomise(name, tensor, generator)
        model.save_pretrained(folder)
        preprocessor(**preprocessing).save_pretrained(folder)
        update_json(folder / "config.json", {"model_type": model_type})
        update_json(folder / "preprocessor_config.json", preprocessing)

    def load(self, source: str | Path, revision: str) -> Any:
        for option in ("feature_extractor_cqt", "deepnorm"):
            if self.settings.get(option):
                raise ValueError(f"{source} sets {option}, which needs MERT's own code")
        return self.load_as(self.classes(self.model_type)[0], self.settings, source, revision)

    def load_as(
        self, architecture: Any, settings: Settings, source: str | Path, revision: str, **options: Any
    ) -> Any:
        config = architecture.config_class(
            **{key: value for key, value in settings.items() if key != "model_type"}
        )
        if self.depth == 0:
            with torch.device("meta"):
                return architecture(config)
        model, loading = architecture.from_pretrained(
            source, revision=revision, config=config, dtype=torch.float32, output_loading_info=True, **options
        )
        # transformers would leave these random. The mask embedding serves only in training.
        if missing := set(loading["missing_keys"]) - {"masked_spec_embed"}:
            raise ValueError(f"{source} lacks the tensors {', '.join(sorted(missing))}")
        return model

    def load_preprocessor(self, source: str | Path, revision: str) -> Any:
        return self.classes(self.model_type)[1].from_pretrained(source, revision=revision)

    @property
    def blocks(self) -> torch.nn.ModuleList:
        blocks = getattr(getattr(self.model, "encoder", self.model), "layers", None)
        if not isinstance(blocks, torch.nn.ModuleList):
            raise ValueError(f"{type(self.model).__name__} has no list of blocks at encoder.layers")
        return blocks

    @property
    def rate(self) -> int:
        return int(self.preprocessor.sampling_rate)

    def contract(self) -> Settings:
        """How the exported model takes audio; docs/models.md explains the keys."""
        config, preprocessor = self.model.config, self.preprocessor
        if self.model_type == AST:
            return {
                "normalize": preprocessor.do_normalize,
                "input": "fbank",
                "mel_bins": config.num_mel_bins,
                "window_frames": config.max_length,
                "mean": preprocessor.mean,
                "std": preprocessor.std,
                "patch_size": config.patch_size,
                "time_stride": config.time_stride,
                "frequency_stride": config.frequency_stride,
                "special_tokens": 2,
            }
        if self.model.main_input_name != "input_values" or not hasattr(config, "conv_kernel"):
            raise ValueError(
                f"the front end of {self.model_type} is unknown. See docs/models.md for your own encoder"
            )
        length, hop = 1, 1
        for taps, stride in zip(config.conv_kernel, config.conv_stride, strict=True):
            length, hop = length + (taps - 1) * hop, hop * stride
        return {"normalize": preprocessor.do_normalize, "frame_length": length, "frame_hop": hop}

    def prepare(self, samples: Any) -> torch.Tensor:
        """One window's samples, at the model's rate, as a batch of one."""
        prepared = self.preprocessor(samples, sampling_rate=self.rate, return_tensors="pt")
        batch: torch.Tensor = prepared[self.preprocessor.model_input_names[0]]
        return batch

    def run(self, batch: torch.Tensor) -> torch.Tensor:
        final: torch.Tensor = self.model(batch).last_hidden_state
        return final

    def forward(self, batch: torch.Tensor) -> States:
        # Hooks, because what hidden_states holds for the last block depends on the version.
        states: list[torch.Tensor] = []

        def keep(value: Any) -> None:
            states.append(value[0] if isinstance(value, tuple) else value)

        hooks = [self.blocks[0].register_forward_pre_hook(lambda _, inputs: keep(inputs))]
        hooks += [block.register_forward_hook(lambda _, __, output: keep(output)) for block in self.blocks]
        try:
            keep(self.run(batch))
        finally:
            for hook in hooks:
                hook.remove()
        return tuple(states[: len(self.layer_names)])

    def windows(self, samples: Any) -> list[Any]:
        """As mgc cuts a track, which for a model with no longest window must be short."""
        facts = self.contract()
        if facts.get("input") == "fbank":
            step = facts["window_frames"] * 160
            return [samples[start : start + step + 240] for start in range(0, len(samples) - 399, step)]
        step = facts.get("window_samples", len(samples))
        return [
            samples[start : start + step]
            for start in range(0, len(samples) - facts["frame_length"] + 1, step)
        ]

    def encode(self, window: Any) -> States:
        """The segments of one window at each layer."""
        states: States = self(self.prepare(window))
        facts = self.contract()
        if "patch_size" not in facts:
            return states
        frames = (
            (len(window) - 400) // 160 + 1
            if facts["input"] == "fbank"
            else 1 + len(window) // facts["frame_hop"]
        )
        heard = (
            torch.arange(0, facts["window_frames"] - facts["patch_size"] + 1, facts["time_stride"]) < frames
        )
        kept = torch.cat([torch.tensor([True, True]), heard.repeat((states[0].shape[1] - 2) // len(heard))])
        return tuple(state[:, kept] for state in states)

    def segments(self, samples: Any) -> list[torch.Tensor]:
        """What mgc should store for a track, at each layer."""
        return [
            torch.cat(parts, 1)[0] for parts in zip(*map(self.encode, self.windows(samples)), strict=True)
        ]

    def for_export(self, samples: Any) -> torch.Tensor:
        """What mgc gives the exported model for a window."""
        return self.prepare(samples)

    def exported(self, batch: torch.Tensor) -> States:
        states: States = self(batch)
        return states


def distance(measured: Any, expected: Any) -> float:
    """The norm of the difference over the norm of `expected`."""
    first, second = torch.as_tensor(measured).double(), torch.as_tensor(expected).double()
    if first.shape != second.shape:
        raise ValueError(f"the shapes {tuple(first.shape)} and {tuple(second.shape)} differ")
    return float((first - second).norm() / second.norm())


def mean_cosine(measured: Any, expected: Any) -> float:
    """The cosine of each pair of rows, averaged."""
    first, second = torch.as_tensor(measured).double(), torch.as_tensor(expected).double()
    return float(torch.nn.functional.cosine_similarity(first, second, dim=1).mean())
