import json
from typing import Any, TypedDict

from mgc import _core
from mgc._audio import AnyPath, Samples, open_audio
from mgc._keywords import Keywords

_KEYWORDS = Keywords("export", lambda key: key not in ("out", "refit"))


class _Tags(TypedDict, total=False):
    genres: list[str]


class Prediction(_Tags):
    """The `genre`, each genre's calibrated probability, and in tagging all `genres` that apply."""

    genre: str
    probabilities: dict[str, float]


class Predictor:
    """Classifies new music with a trained model, which stays loaded."""

    @_KEYWORDS.document
    def __init__(self, run: AnyPath, **settings: Any) -> None:
        """`run` is the folder of a run, a sweep or a probe, its `Results`, or a file from `export`.

        One that was trained on plug-ins needs them again, as `model`.
        """
        self._call = _KEYWORDS.resolve({"run": run, **settings})
        with self._call.tracing_plugins():
            self._native = _core.Predictor.open(self._call.arguments, self._call.native_plugins)

    @property
    def classes(self) -> list[str]:
        return self._native.classes

    def predict(self, audio: AnyPath | Samples, sample_rate: int | None = None) -> Prediction:
        """Of a file, or of an array or tensor at any `sample_rate`."""
        with self._call.tracing_plugins():
            prediction: Prediction = json.loads(self._native.classify(open_audio(audio, sample_rate)))
        return prediction
