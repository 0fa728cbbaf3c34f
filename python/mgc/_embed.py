import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mgc import _core
from mgc._audio import AnyPath, Samples, open_audio
from mgc._errors import InputError
from mgc._keywords import Call, Keywords
from mgc._plugin import Plugin

MODELS_KEPT = 2

_KEYWORDS = Keywords("embed", lambda key: key not in ("audio", "out", "pool", "skip_bad"))
# With the one that was used last at the end.
_loaded: dict[Any, _core.Embedder] = {}


def _embedder_for(call: Call) -> _core.Embedder:
    # A checkpoint on disk may have been trained further since it was loaded.
    path = Path(call.arguments.get("model", [""])[0])
    files = sorted(path.iterdir()) if (path / "config.json").is_file() else [path]
    stamps = [(file.resolve(), file.stat().st_mtime_ns) for file in files if file.is_file()]
    key = (str(sorted(call.arguments.items())), *call.plugins, *stamps)
    embedder = _loaded.pop(key, None)
    for oldest in list(_loaded)[: 1 - MODELS_KEPT]:
        _loaded.pop(oldest, None)
    _loaded[key] = embedder = embedder or _core.Embedder.open(call.arguments, call.native_plugins)
    return embedder


@_KEYWORDS.document
def embed(
    audio: AnyPath | Samples | Sequence[AnyPath],
    sample_rate: int | None = None,
    *,
    model: AnyPath | Plugin,
    layers: int | str | Sequence[int | str] = "final",
    pool: Literal["none", "mean", "meanstd"] | None = None,
    **settings: Any,
) -> dict[str, NDArray[np.float32]]:
    """Gives a model's embeddings by the names of the layers, such as "2" and "final".

    `audio` is a file, or an array or tensor at any `sample_rate`. A layer is [frames, width], or
    with a `pool` one vector. With a `pool`, a list of files gives [files, width].

    The last two models stay loaded.
    """
    if pool not in (None, "none", "mean", "meanstd"):
        raise InputError(f"pool must be none, mean or meanstd, not {pool!r}.")
    pools = pool not in (None, "none")
    source: _core.Recording | Sequence[AnyPath]
    if isinstance(audio, str) or not isinstance(audio, Sequence):
        one = open_audio(audio, sample_rate)
        source, is_vector = one if isinstance(one, _core.Recording) else [one], pools
    elif not audio or sample_rate is not None or not all(isinstance(one, str | os.PathLike) for one in audio):
        raise TypeError("a list must hold the paths of files. Give samples as one array.")
    elif not pools:
        raise InputError('a list of files needs a pool, such as "mean".')
    else:
        source, is_vector = audio, False
    call = _KEYWORDS.resolve({"model": model, "layers": layers, **settings})
    with call.tracing_plugins():
        found = _embedder_for(call).embed(source, pool or "none")
    return {layer: rows[0] if is_vector else rows for layer, rows in found}
