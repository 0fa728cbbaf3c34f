from collections.abc import Callable, Sequence
from os import PathLike
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Matrix: TypeAlias = NDArray[np.float32]
_Path: TypeAlias = str | PathLike[str]
_Arguments: TypeAlias = dict[str, list[str]]

version: str

def describe_options() -> str: ...
def trust_certificates(file: _Path, /) -> None: ...
def take_log(can_redraw: bool, /) -> None: ...
def finish_work() -> None: ...
def execute(command: str, arguments: _Arguments, plugins: list[Plugin], /) -> None: ...
def report(folder: _Path, arguments: _Arguments, format: str, /) -> str: ...

class Recording:
    def __init__(self, frames: _Matrix, rate: int, /) -> None: ...

class Plugin:
    @staticmethod
    def make(
        name: str,
        version: str,
        sample_rate: int,
        window: float,
        function: Callable[[_Matrix], dict[str, _Matrix] | str],
        /,
    ) -> Plugin: ...

class Embedder:
    @staticmethod
    def open(arguments: _Arguments, plugins: list[Plugin], /) -> Embedder: ...
    def embed(self, audio: Recording | Sequence[_Path], pool: str, /) -> list[tuple[str, _Matrix]]: ...

class Predictor:
    @staticmethod
    def open(arguments: _Arguments, plugins: list[Plugin], /) -> Predictor: ...
    @property
    def classes(self) -> list[str]: ...
    def classify(self, audio: Recording | _Path, /) -> str: ...
