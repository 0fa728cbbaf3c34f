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
# MERT's own classes come as code in its repository. With the options that mgc accepts, they
# compute what HuBERT's do, so that code need not be run.
MODEL_CLASSES = {
    "wav2vec2": "Wav2Vec2Model",
    "hubert": "HubertModel",
    "mert_model": "HubertModel",
    "wavlm": "WavLMModel",
    AST: "ASTModel",
}


def model_class(model_type: str) -> Any:
    if model_type not in MODEL_CLASSES:
        raise ValueError(f"the model_type {model_type} is not one of {', '.join(MODEL_CLASSES)}")
    return getattr(transformers, MODEL_CLASSES[model_type])


def preprocessor_class(model_type: str) -> Any:
    name = "ASTFeatureExtractor" if model_type == AST else "Wav2Vec2FeatureExtractor"
    return getattr(transformers, name)


class Reference(torch.nn.Module):
    """Returns layers 0 to N and final. With `depth`, no block past it runs and final is left out."""

    def __init__(self, source: str | Path, depth: int | None = None, revision: str = "main") -> None:
        super().__init__()
        config_file = cached_file(source, "config.json", revision=revision)
        settings = json.loads(Path(str(config_file)).read_text(encoding="utf-8"))
        self.model_type: str = settings.pop("model_type")
        for option in ("feature_extractor_cqt", "deepnorm"):
            if settings.get(option):
                raise ValueError(f"{source} sets {option}, which needs MERT's own code")
        architecture = model_class(self.model_type)
        self.model, loading = architecture.from_pretrained(
            source,
            revision=revision,
            config=architecture.config_class(**settings),
            dtype=torch.float32,
            output_loading_info=True,
        )
        # transformers would leave these random. The mask embedding serves only in training.
        if missing := set(loading["missing_keys"]) - {"masked_spec_embed"}:
            raise ValueError(f"{source} lacks the tensors {', '.join(sorted(missing))}")
        self.preprocessor = preprocessor_class(self.model_type).from_pretrained(source, revision=revision)
        if depth is not None:
            del self.blocks[depth:]
        self.layer_names = [str(index) for index in range(len(self.blocks) + 1)]
        if depth is None:
            self.layer_names.append("final")
        self.eval().requires_grad_(False)

    @property
    def blocks(self) -> torch.nn.ModuleList:
        blocks: torch.nn.ModuleList = getattr(self.model, "encoder", self.model).layers
        return blocks

    def prepare(self, samples: Any) -> torch.Tensor:
        """One window's samples, at the model's rate, as a batch of one."""
        rate = self.preprocessor.sampling_rate
        batch: torch.Tensor = self.preprocessor(samples, sampling_rate=rate, return_tensors="pt").input_values
        return batch

    def forward(self, batch: torch.Tensor) -> tuple[torch.Tensor, ...]:
        # Hooks, because what hidden_states holds for the last block depends on the version.
        states: list[torch.Tensor] = []

        def keep(value: Any) -> None:
            states.append(value[0] if isinstance(value, tuple) else value)

        hooks = [self.blocks[0].register_forward_pre_hook(lambda _, inputs: keep(inputs))]
        hooks += [block.register_forward_hook(lambda _, __, output: keep(output)) for block in self.blocks]
        try:
            keep(self.model(batch).last_hidden_state)
        finally:
            for hook in hooks:
                hook.remove()
        return tuple(states[: len(self.layer_names)])


def write_random_checkpoint(
    folder: Path, model_type: str, settings: dict[str, Any], preprocessing: dict[str, Any], seed: int = 0
) -> Path:
    """Saves a model in which every tensor is random.

    transformers' own initialisation would hide faults: its biases are zero and its attention is
    nearly uniform.
    """
    architecture = model_class(model_type)
    model = architecture(architecture.config_class(**settings))
    generator = torch.Generator().manual_seed(seed)
    for name, tensor in model.state_dict().items():
        tensor.normal_(generator=generator)
        if tensor.dim() == 1:
            tensor.mul_(0.2).add_(1 if name.endswith("weight") else 0)
        elif name.endswith(("weight", "original1")) and "rel_attn_embed" not in name:
            tensor.div_(tensor[0].numel() ** 0.5)
    model.save_pretrained(folder)
    preprocessor_class(model_type)(**preprocessing).save_pretrained(folder)
    config_file = folder / "config.json"
    config = json.loads(config_file.read_text(encoding="utf-8"))
    config_file.write_text(json.dumps(config | {"model_type": model_type}), encoding="utf-8")
    return folder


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
