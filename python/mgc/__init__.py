"""Compare audio models on music genre classification.

`probe`, `run` and `sweep` train and test heads, and return `Results`. `embed` gives a model's
embeddings, a `Plugin` makes your own function a model, and a `Predictor` classifies new music.
"""

import atexit

import certifi
import torch  # noqa: F401  (it loads the LibTorch that _core needs)

from mgc import _core, _log
from mgc._commands import export, probe, run, sweep
from mgc._embed import embed
from mgc._errors import InputError
from mgc._plugin import Plugin
from mgc._predictor import Prediction, Predictor
from mgc._results import Results, load

__all__ = [
    "InputError",
    "Plugin",
    "Prediction",
    "Predictor",
    "Results",
    "embed",
    "export",
    "load",
    "probe",
    "run",
    "sweep",
]
__version__ = _core.version

_core.trust_certificates(certifi.where())
_core.take_log(_log.can_redraw())
atexit.register(_core.finish_work)
