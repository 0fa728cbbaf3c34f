import html
import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mgc import _core
from mgc._audio import AnyPath
from mgc._errors import InputError
from mgc._keywords import Keywords

if TYPE_CHECKING:
    import pandas as pd

_KEYWORDS = Keywords("report", lambda key: key in ("rule", "layers", "all_layers", "only"))
# Where the names of `mgc report --format csv` are not the usual ones.
_COLUMNS = {
    "track_mean": "accuracy",
    "track_std": "accuracy_std",
    "segment_mean": "segment_accuracy",
    "segment_std": "segment_accuracy_std",
    "corrected_p": "p",
}
_JOB_COLUMNS = ("name", "head", "split", "train_size", "seed", "run")


class Results:
    """The folder of a run, a sweep or a probe. In a notebook it shows as its report.

    Figures are fractions, as in results.json.
    """

    def __init__(self, folder: AnyPath) -> None:
        self.folder = Path(folder).absolute()
        self._text = _core.report(self.folder, {}, "text")  # which refuses any other folder
        self._figures = _figures_of(self._read_entries())

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        page = html.escape(self.html())
        return f'<iframe sandbox srcdoc="{page}" style="width: 100%; height: 720px; border: 0"></iframe>'

    def _read_entries(self) -> list[dict[str, Any]]:
        entries: list[dict[str, Any]] = json.loads((self.folder / "results.json").read_bytes())["results"]
        return entries

    def _unchanged_entries(self) -> list[dict[str, Any]]:
        entries = self._read_entries()
        if _figures_of(entries) != self._figures:
            raise InputError(
                f"a later run has replaced these results in {self.folder}. mgc.load opens its own."
            )
        return entries

    def _report(self, kind: str, **selection: Any) -> str:
        self._unchanged_entries()
        return _core.report(self.folder, _KEYWORDS.resolve(selection).arguments, kind)

    def _rows(self, **selection: Any) -> list[dict[str, Any]]:
        return [
            {
                _COLUMNS.get(key, key.removesuffix("_mean")): _as_fraction(key, value)
                for key, value in row.items()
                if not isinstance(value, list)
            }
            for row in json.loads(self._report("json", **selection))["rows"]
        ]

    @_KEYWORDS.document
    def html(self, **selection: Any) -> str:
        """The report, as one page with its plots."""
        return self._report("html", **selection)

    @_KEYWORDS.document
    def table(self, **selection: Any) -> "pd.DataFrame":
        """The report's table: `name`, `layer`, `accuracy` and more, over the folds and seeds.

        A probe has a row for each model, best first. `gap` and `p` test it against the best.
        """
        import pandas as pd

        table = pd.DataFrame(self._rows(**selection)).dropna(axis="columns", how="all")
        first = [key for key in ("name", "layer", "roc_auc", "accuracy", "accuracy_std") if key in table]
        return table[first + [key for key in table.columns if key not in first]]

    @_KEYWORDS.document
    def metrics(self, **selection: Any) -> dict[str, float]:
        """The table's figures by keys such as "whisper-base/layer_2/accuracy", for MLflow or W&B."""
        metrics: dict[str, float] = {}
        for row in self._rows(**selection):
            name = "_".join(re.findall(r"[\w-]+(?:\.[\w-]+)*", row["name"]))
            layer = "" if row["layer"] in ("", "selected") else f"layer_{row['layer'].replace('+', '_')}/"
            metrics |= {
                f"{name}/{layer}{key}": value for key, value in row.items() if isinstance(value, float)
            }
        return metrics

    def per_genre(self) -> "pd.DataFrame":
        """Precision, recall and F1 of each genre, for each model and layer."""
        self._unchanged_entries()
        return _read_csv(self.folder / "per_genre.csv", ["name", "layer", "genre"])

    def predictions(self) -> "pd.DataFrame":
        """A row for each test track, model and layer, with each vote's genre and the probabilities.

        `selected` marks the rows of the layer that the track's fold chose on validation tracks.
        """
        import pandas as pd

        entries = self._unchanged_entries()
        chosen = {
            (fold.get("run") or "", fold["layer"], fold["repeat"], fold["fold"])
            for entry in entries
            if entry.get("selected")
            for fold in entry["folds"]
        }
        tables = []
        for run, entry in {one.get("run") or "": one for one in entries if not one.get("selected")}.items():
            texts = ["track", "label", "layer", "genres", *entry["track"]]
            table = _read_csv(self.folder / run / "predictions.csv", texts)
            places = zip(table["layer"], table["repeat"], table["fold"], strict=True)
            table["selected"] = [(run, *place) in chosen for place in places]
            job = {key: entry[key] for key in _JOB_COLUMNS if key in entry} | {
                "name": entry.get("name", entry["model"])
            }
            tables.append(pd.concat([pd.DataFrame(job, table.index), table], axis="columns"))
        return pd.concat(tables, ignore_index=True)


def _figures_of(entries: list[dict[str, Any]]) -> list[Any]:
    return [(entry["model"], entry["layer"], entry["head"], entry["track"]) for entry in entries]


def _as_fraction(key: str, value: Any) -> Any:
    return round(value / 100, 14) if isinstance(value, float) and key != "corrected_p" else value


def _read_csv(path: Path, texts: list[str]) -> "pd.DataFrame":
    import pandas as pd

    def unescape(cell: str) -> str:
        """mgc puts an apostrophe before what a spreadsheet would take for a formula."""
        return re.sub(r"^'(?='*[=+@\t\r-])", "", cell)

    converters = dict.fromkeys(texts, unescape)
    return pd.read_csv(path, converters=converters, keep_default_na=False, na_values=[""])


def load(folder: AnyPath) -> Results:
    """Opens the folder of a finished run, sweep or probe."""
    return Results(folder)
