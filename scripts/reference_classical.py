#!/usr/bin/env python3
"""librosa's descriptors and scikit-learn's heads, as references and as peers.

    reference_classical.py audio DATA [--shared]    prints the seconds that the descriptors take
    reference_classical.py run RUN                  repeats a run on a table, with the run's own folds

Both use a process for each core. The seconds that they print leave out imports and warming up.
"""

import argparse
import functools
import json
import multiprocessing
import os
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy
from threadpoolctl import threadpool_limits

RATE = 22050


def descriptors(samples: Any, shared: bool = False) -> dict[str, float]:
    """With `shared`, all of them come from one spectrogram, which is the quick way to call librosa."""
    import librosa

    feature = librosa.feature
    magnitude = power = decibels = onsets = {"y": samples}
    if shared:
        magnitude = {"S": numpy.abs(librosa.stft(samples))}
        power = {"S": magnitude["S"] ** 2}
        decibels = {"S": librosa.power_to_db(feature.melspectrogram(**power))}
        onsets = {"onset_envelope": librosa.onset.onset_strength(**decibels)}
    frames = {
        "chroma_stft": feature.chroma_stft(**power),
        "rms": feature.rms(y=samples),
        "spectral_centroid": feature.spectral_centroid(**magnitude),
        "spectral_bandwidth": feature.spectral_bandwidth(**magnitude),
        "rolloff": feature.spectral_rolloff(**magnitude),
        "zero_crossing_rate": feature.zero_crossing_rate(samples),
    } | {f"mfcc{index + 1}": row for index, row in enumerate(feature.mfcc(**decibels))}
    values = {"tempo": float(feature.tempo(**onsets)[0])}
    for name, series in frames.items():
        values |= {
            f"{name}_mean": float(series.mean(dtype="f8")),
            f"{name}_var": float(series.var(dtype="f8")),
        }
    return values


def describe_file(path: Path, shared: bool = False) -> dict[str, float]:
    import librosa

    return descriptors(librosa.load(path, sr=RATE)[0], shared)


def estimator(head: str, options: dict[str, Any], settings: dict[str, Any], seed: int = 0) -> Any:
    """From the keys `head`, `head_options` and `head_settings` of an entry of results.json."""
    from sklearn import ensemble, linear_model, naive_bayes, neighbors, neural_network, svm, tree

    name, depth = head.lower().split(":")[0], options.get("depth") or None
    if name == "logreg":
        return linear_model.LogisticRegression(C=options["c"], max_iter=options["iterations"])
    if name == "knn":
        return neighbors.KNeighborsClassifier(options["k"])
    if name == "svm":
        return svm.SVC(C=options["c"], gamma=options["gamma"] or "scale")
    if name == "naive-bayes":
        return naive_bayes.GaussianNB(var_smoothing=options["smoothing"])
    if name == "tree":
        return tree.DecisionTreeClassifier(max_depth=depth, random_state=seed)
    if name == "forest":
        return ensemble.RandomForestClassifier(options["trees"], max_depth=depth, random_state=seed)
    if name == "xgboost":
        import xgboost

        return xgboost.XGBClassifier(
            n_estimators=options["rounds"], max_depth=depth, learning_rate=options["rate"], n_jobs=1
        )
    if name == "ensemble":
        members = [estimator(one["head"], one["options"], settings, seed) for one in options["members"]]
        return ensemble.VotingClassifier(
            [(str(index), one) for index, one in enumerate(members)], voting="soft"
        )
    return neural_network.MLPClassifier(
        options["widths"],
        solver=options["solver"],
        alpha=options["alpha"],
        max_iter=options.get("iterations", settings["epochs"]),
        random_state=seed,
    )


class TableRun:
    """A run of mgc on a table of numbers, whose first column names the rows."""

    def __init__(self, run: Path) -> None:
        import pandas

        results = json.loads((run / "results.json").read_text(encoding="utf-8"))
        self.run, self.entry = run, results["results"][0]
        table = pandas.read_csv(results["features"]["table"], index_col=0)
        self.values = table[results["features"]["recipe"]["columns"]].to_numpy(dtype="f8")
        self.rows = {str(name): row for row, name in enumerate(table.index)}
        self.folds = [
            json.loads((run / fold["folder"] / "fold.json").read_text(encoding="utf-8"))
            for fold in self.entry["folds"]
        ]

    def examples(self, fold: int, role: str) -> tuple[Any, Any]:
        tracks, classes = self.folds[fold][role], self.folds[fold]["classes"]
        labels = numpy.array([classes.index(track["label"]) for track in tracks])
        return self.values[[self.rows[track["id"]] for track in tracks]], labels

    def fit(self, fold: int, every: int = 1) -> Any:
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        head = estimator(self.entry["head"], self.entry["head_options"], self.entry["head_settings"], fold)
        values, labels = self.examples(fold, "train")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*converge.*")
            return make_pipeline(StandardScaler(), head).fit(values[::every], labels[::every])

    def accuracy(self, fold: int) -> float:
        return float(self.fit(fold).score(*self.examples(fold, "test")))


_work: Callable[[Any], Any]


def _call(item: Any) -> Any:
    return _work(item)


def on_all_cores(work: Callable[[Any], Any], items: Sequence[Any]) -> tuple[list[Any], float]:
    global _work  # the workers inherit it, so it is never pickled
    _work = work
    with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        start = time.perf_counter()
        return pool.map(_call, items, chunksize=1), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kind", choices=["audio", "run"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shared", action="store_true", help="compute one spectrogram for all descriptors")
    options = parser.parse_args()
    if options.kind == "audio":
        files = sorted(options.folder.glob("*/*"))
        describe = functools.partial(describe_file, shared=options.shared)
        describe(files[0])
        with threadpool_limits(1):
            print(json.dumps({"seconds": on_all_cores(describe, files)[1]}))
        return
    run = TableRun(options.folder)
    os.environ["OMP_NUM_THREADS"] = "1"  # OpenMP's threads would not survive the fork
    with threadpool_limits(1):
        if not run.entry["head"].startswith(("forest", "mlp", "xgboost", "ensemble")):  # too slow to need it
            run.fit(0, every=5)
        accuracies, seconds = on_all_cores(run.accuracy, range(len(run.folds)))
    print(json.dumps({"seconds": seconds, "accuracy": float(numpy.mean(accuracies))}))


if __name__ == "__main__":
    main()
