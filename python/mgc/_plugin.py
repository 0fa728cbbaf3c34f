import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from mgc import _core
from mgc._audio import to_numpy
from mgc._errors import InputError

Floats = NDArray[np.float32]


class Plugin:
    """Your own model, which stands wherever the name of a built-in one does.

    `function` is one of these:

    - a function that takes mono samples, as a NumPy array of float32;
    - a `torch.nn.Module`, which gets them as a tensor [1, samples] on its device, in eval mode;
    - a module that follows the HEAR API, which brings its own `sample_rate`.

    It returns [frames, width] or one vector [width]. For several layers it returns a list of those,
    a dict by layer number and "final", or the output of a transformers model.

    Stored features are used again while `name` and `version` are the same, so change the version
    whenever the model changes. A model that takes at most so many seconds states them as `window`.
    """

    def __init__(
        self, function: Any, *, name: str, sample_rate: int | None = None, version: str, window: float = 0
    ) -> None:
        if not re.fullmatch(r"\w[\w .-]*", name):
            raise InputError(f"a plug-in's name has letters, digits, blanks and _.-, and {name!r} has not.")
        if hasattr(function, "load_model") and hasattr(function, "get_timestamp_embeddings"):
            function = _HearModel(function)
            sample_rate = sample_rate or function.model.sample_rate
        if not callable(function):
            raise TypeError(f"a plug-in is a function, a torch.nn.Module or a HEAR module, not {function!r}.")
        if sample_rate is None or sample_rate % 1 != 0:
            raise TypeError(
                f"the plug-in {name} needs the sample_rate at which it takes audio, in whole hertz."
            )
        if not isinstance(version, str | int):
            raise TypeError(f"the plug-in {name} needs a version, such as '1'.")
        self._name, self._version = name, str(version)
        self._function = function
        self._fault: Exception | None = None
        self._callback: Callable[[Floats], dict[str, Floats] | str] = self._encode  # _native only borrows it
        self._native = _core.Plugin.make(name, self.version, int(sample_rate), window, self._callback)

    @property
    def name(self) -> str:
        return self._name

    @property
    def version(self) -> str:
        """For another, make a new plug-in."""
        return self._version

    def __repr__(self) -> str:
        return f"Plugin(name={self.name!r}, version={self.version!r})"

    def _encode(self, batch: Floats) -> dict[str, Floats] | str:
        """The layers of [1, samples], or what went wrong."""
        try:
            with torch.no_grad():
                is_module = isinstance(self._function, torch.nn.Module)
                output = _call_module(self._function, batch) if is_module else self._function(batch[0])
            return {layer: _frames_of(values) for layer, values in _layers_of(output).items()}
        except Exception as error:
            self._fault = error
            return f"{type(error).__name__}: {error}".encode(errors="backslashreplace").decode()


class _HearModel(torch.nn.Module):
    def __init__(self, module: Any) -> None:
        super().__init__()
        self.embed, self.model = module.get_timestamp_embeddings, module.load_model()

    def forward(self, batch: torch.Tensor) -> Any:
        embeddings, _timestamps = self.embed(batch, self.model)
        return embeddings


def _call_module(module: torch.nn.Module, batch: Floats) -> Any:
    modes = [(part, part.training) for part in module.modules()]
    weight = next((one for one in module.parameters() if one.is_floating_point()), torch.empty(0).float())
    try:
        return module.eval()(torch.from_numpy(batch).to(weight))
    finally:
        for part, was_training in modes:
            part.training = was_training


def _layers_of(output: Any) -> dict[str, Any]:
    if isinstance(output, Mapping) and "last_hidden_state" in output:
        output = {**dict(enumerate(output.get("hidden_states") or ())), "final": output["last_hidden_state"]}
    elif (
        isinstance(output, list | tuple)
        and output
        and all(hasattr(one, "shape") and one.ndim > 1 for one in output)
    ):
        output = {**dict(enumerate(output)), "final": output[-1]}
    if not isinstance(output, Mapping):
        return {"final": output}
    layers = {str(layer): values for layer, values in output.items()}
    if not layers or not all(re.fullmatch(r"0|[1-9]\d{0,3}|final", layer) for layer in layers):
        raise ValueError(f'the keys of its layers must be numbers or "final", and are {list(layers)}.')
    return layers


def _frames_of(values: Any) -> Floats:
    array = to_numpy(values)
    if array.dtype.kind not in "fiub":
        raise TypeError(f"it must return real numbers, and returned {type(values).__name__} ({array.dtype}).")
    frames = array[0] if array.ndim == 3 and len(array) == 1 else array
    if frames.ndim not in (1, 2) or frames.size == 0:
        raise ValueError(f"it must return [frames, width] or [width], and returned {list(array.shape)}.")
    return np.ascontiguousarray(np.atleast_2d(frames), np.float32)
