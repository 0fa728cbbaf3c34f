"""The ways in which Python users run an encoder, each cut off at the wanted layer."""

import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy
import soundfile
import soxr
import torch
from safetensors.numpy import save_file

from families import open_reference

Encode = Callable[[Any], Any]  # a batch of one to its layer, as NumPy arrays


@dataclass
class Cut:
    """A model up to a layer."""

    model: str
    model_type: str
    layer: int
    exports: Path

    def onnx(self, precision: str = "fp32") -> Path:
        return self.exports / f"{self.model_type}-{self.layer}-{precision}.onnx"


class OneLayer(torch.nn.Module):
    def __init__(self, cut: Cut) -> None:
        super().__init__()
        self.reference = open_reference(cut.model, depth=cut.layer)
        self.eval()

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        state: torch.Tensor = self.reference(batch)[-1]
        return state


def export_onnx(cut: Cut, samples: Any) -> None:
    """For inputs of this one length, which suits both runtimes best."""
    from onnxruntime.quantization import quantize_dynamic

    model = OneLayer(cut)
    with torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            model, (model.reference.prepare(samples),), cut.onnx(), dynamo=False, input_names=["input"]
        )
    # Its integer convolution is slower than the float one.
    quantize_dynamic(cut.onnx(), cut.onnx("int8"), op_types_to_quantize=["MatMul"], per_channel=True)


def with_transformers(cut: Cut, precision: str, _threads: int) -> Encode:
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    model = OneLayer(cut).to(dtype)
    return torch.inference_mode()(lambda batch: model(torch.from_numpy(batch).to(dtype)).float().numpy())


def with_torch_compile(cut: Cut, _precision: str, _threads: int) -> Encode:
    """With the weights frozen, so that they are packed once."""
    model = torch.compile(OneLayer(cut), options={"freezing": True})
    return torch.no_grad()(lambda batch: model(torch.from_numpy(batch)).numpy())


def with_onnx_runtime(cut: Cut, precision: str, threads: int) -> Encode:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(cut.onnx(precision), options, ["CPUExecutionProvider"])
    return lambda batch: session.run(None, {"input": batch})[0]


def with_openvino(cut: Cut, precision: str, threads: int) -> Encode:
    # Held to AVX2 on a processor with AVX-512, it generates code that crashes.
    os.environ.pop("ONEDNN_MAX_CPU_ISA", None)
    import openvino

    settings = {
        "INFERENCE_PRECISION_HINT": "bf16" if precision == "bf16" else "f32",
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_CPU_PINNING": False,  # or every process would take the first cores
    }
    compiled = openvino.Core().compile_model(cut.onnx(), "CPU", settings)
    return lambda batch: compiled(batch)[0]


def with_ctranslate2(cut: Cut, precision: str, threads: int) -> Encode:
    """For all of Whisper's encoder, whose final norm it cannot leave out."""
    import ctranslate2

    model = ctranslate2.models.Whisper(
        str(cut.exports / "ct2"),
        compute_type={"fp32": "float32"}.get(precision, precision),
        intra_threads=threads,
    )
    return lambda batch: numpy.array(
        model.encode(ctranslate2.StorageView.from_array(numpy.ascontiguousarray(batch)))
    )


def export_ctranslate2(cut: Cut) -> None:
    import ctranslate2

    ctranslate2.converters.TransformersConverter(cut.model).convert(str(cut.exports / "ct2"))


ENGINES = {
    "transformers": with_transformers,
    "torch.compile": with_torch_compile,
    "ONNX Runtime": with_onnx_runtime,
    "OpenVINO": with_openvino,
    "CTranslate2": with_ctranslate2,
}


def make_batches(cut: Cut) -> Callable[[Path], list[Any]]:
    """Gives a function from an audio file to a batch of one for each of its windows."""
    reference = open_reference(cut.model, depth=0)

    def prepare(path: Path) -> list[Any]:
        samples, rate = soundfile.read(path, dtype="float32")
        if rate != reference.rate:
            samples = soxr.resample(samples, rate, reference.rate)  # what librosa.load does
        return [reference.prepare(window).numpy() for window in reference.windows(samples)]

    return prepare


def save_features(features: Any, audio: Path, out: Path) -> None:
    save_file({"features": numpy.ascontiguousarray(features)}, out / f"{audio.stem}.safetensors")


def make_extraction(cut: Cut, engine: str, precision: str, threads: int) -> Callable[[Path, Path], None]:
    """Gives a function from an audio file to a file of features."""
    encode, prepare = ENGINES[engine](cut, precision, threads), make_batches(cut)
    return lambda path, out: save_features(
        numpy.concatenate([encode(batch)[0] for batch in prepare(path)]), path, out
    )
