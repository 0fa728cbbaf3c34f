"""The commands that write a folder or a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

from mgc import _core
from mgc._audio import AnyPath
from mgc._keywords import Keywords
from mgc._plugin import Plugin
from mgc._results import Results

Model: TypeAlias = AnyPath | Plugin

_KEYWORDS = {
    name: Keywords(name, lambda key: key != "dry_run") for name in ("probe", "run", "sweep", "export")
}


def _execute(command: str, config: AnyPath | None = None, /, **keywords: Any) -> None:
    call = _KEYWORDS[command].resolve(keywords)
    call.add("config", config)
    with call.tracing_plugins():
        _core.execute(command, call.arguments, call.native_plugins)


@_KEYWORDS["probe"].document
def probe(data: AnyPath, *, model: Model | Sequence[Model], out: AnyPath, **settings: Any) -> Results:
    """Finds which model and layer suit a dataset, as `mgc probe` does.

    It fits a linear probe on every layer of each model, chooses on validation tracks, and writes
    the results and a report into the folder `out`. The same call again does only what is missing.
    """
    _execute("probe", data=data, model=model, out=out, **settings)
    return Results(out)


@_KEYWORDS["run"].document
def run(
    data: AnyPath, *, model: Model | None = None, out: AnyPath, config: AnyPath | None = None, **settings: Any
) -> Results:
    """Extracts one model's features, cross-validates a head on them and votes, as `mgc run` does.

    `config` is a JSON file of settings, which keywords override.
    """
    _execute("run", config, data=data, model=model, out=out, **settings)
    return Results(out)


@_KEYWORDS["sweep"].document
def sweep(data: AnyPath, *, out: AnyPath, config: AnyPath | None = None, **settings: Any) -> Results:
    """Runs every combination of the keywords' lists, as `mgc sweep` does.

    `config` is a preset such as "table1", or a JSON file of settings, which keywords override.
    """
    _execute("sweep", **{"file": config, "data": data, "out": out, **settings})
    return Results(out)


@_KEYWORDS["export"].document
def export(run: AnyPath | Results, out: AnyPath, **settings: Any) -> Path:
    """Writes the model of a run as one file for a `Predictor`, as `mgc export` does."""
    _execute("export", run=run, out=out, **settings)
    return Path(out)
