"""Audio as Python programs hold it."""

import numbers
import os
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray

from mgc import _core
from mgc._errors import InputError

AnyPath: TypeAlias = str | os.PathLike[str]
Samples: TypeAlias = NDArray[Any] | torch.Tensor

MOST_CHANNELS = 8


def to_numpy(values: Any) -> NDArray[Any]:
    if not isinstance(values, torch.Tensor):
        return np.asarray(values)
    # NumPy has no bfloat16.
    return (values.float() if values.is_floating_point() else values).numpy(force=True)


def open_audio(audio: AnyPath | Samples, sample_rate: int | None) -> AnyPath | _core.Recording:
    if isinstance(audio, str | os.PathLike):
        if sample_rate is not None:
            raise TypeError("a file has its own sample rate; give none.")
        return audio
    if not isinstance(audio, np.ndarray | torch.Tensor):
        raise TypeError(f"audio is a path, a NumPy array or a tensor, not {type(audio).__name__}.")
    if not isinstance(sample_rate, numbers.Real) or sample_rate % 1 != 0:
        raise TypeError(f"an array needs its sample_rate, a whole number of hertz, not {sample_rate!r}.")
    return _core.Recording(_frames_of(to_numpy(audio)), int(sample_rate))


def _frames_of(samples: NDArray[Any]) -> NDArray[np.float32]:
    """[samples, channels], with a full scale of 1."""
    frames = samples[:, np.newaxis] if samples.ndim == 1 else samples
    # librosa and torchaudio put the channels first, and soundfile last.
    if samples.ndim == 2 and samples.shape[0] < samples.shape[1]:
        frames = samples.T
    if frames.ndim != 2 or frames.shape[1] > MOST_CHANNELS:
        raise InputError(
            f"the array has the shape {list(samples.shape)}. It must be one recording: [samples], "
            f"[channels, samples] or [samples, channels], with at most {MOST_CHANNELS} channels."
        )
    if frames.dtype in (np.int16, np.int32):
        frames = frames / np.float32(-np.iinfo(frames.dtype).min)
    elif frames.dtype.kind != "f":
        raise TypeError(f"samples are floats, or PCM in int16 or int32, not {frames.dtype}.")
    return np.ascontiguousarray(frames, np.float32)
