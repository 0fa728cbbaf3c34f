#!/usr/bin/env python3
"""Two whole jobs as a careful user writes them with transformers, PyTorch and scikit-learn.

scripts/benchmark.py times them from the start of the process. Tracks and folds run side by side, each
on one core, which is faster than several cores inside one operation.
"""

import argparse
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy
import soundfile
import soxr
import torch

from families import open_reference
from reference_head import Segments, fit

TABLE_LAYER, TABLE_EPOCHS = 2, 70


def side_by_side(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    with ThreadPoolExecutor(
        len(os.sched_getaffinity(0)), initializer=torch.set_num_threads, initargs=(1,)
    ) as pool:
        return list(pool.map(work, items))


def extract(reference: Any, files: list[Path], keep: Callable[[Any], Any]) -> list[Any]:
    @torch.no_grad()
    def hear(path: Path) -> Any:
        samples, rate = soundfile.read(path, dtype="float32")
        return keep(reference(reference.prepare(soxr.resample(samples, rate, reference.rate))))

    return side_by_side(hear, files)


def table_row(model: str, files: list[Path], labels: list[int]) -> list[float]:
    """The published head, with its doubled softmax and its testing in training mode."""
    tracks = extract(open_reference(model, depth=TABLE_LAYER), files, lambda states: states[-1][0])
    thirds = [Segments.of(tracks[index::3], labels[index::3]) for index in range(3)]
    settings = {"head": "paper-mlp", "double_softmax": True, "epochs": TABLE_EPOCHS, "patience": TABLE_EPOCHS}
    settings |= {"batch_size": 1500, "learning_rate": 1e-3, "dropout": 0.4}

    def fold(index: int) -> float:
        train, validation, test = (thirds[(index + role) % 3] for role in range(3))
        head = fit(train, validation, max(labels) + 1, settings).train()
        with torch.no_grad():
            votes = head(test.values).softmax(1).split_with_sizes(test.counts)
        return float(
            numpy.mean(
                [int(one.sum(0).argmax()) for one in votes] == numpy.array(labels[(index + 2) % 3 :: 3])
            )
        )

    return side_by_side(fold, range(3))


def probe(model: str, files: list[Path], labels: list[int]) -> list[float]:
    """In each of five folds, the layer and the C that are best on validation tracks."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, train_test_split
    from sklearn.preprocessing import StandardScaler
    from threadpoolctl import threadpool_limits

    def pool(states: Any) -> Any:
        return torch.stack([torch.cat(torch.std_mean(state[0], 0)) for state in states]).numpy()

    layers, y = numpy.stack(extract(open_reference(model), files, pool), 1), numpy.array(labels)

    def fold(parts: tuple[Any, Any]) -> float:
        rest, test = parts
        train, validation = train_test_split(rest, test_size=0.15, stratify=y[rest], random_state=0)
        scores = []
        for layer in layers:
            x = StandardScaler().fit(layer[train]).transform(layer)
            for c in (0.001, 0.01, 0.1, 1):
                head = LogisticRegression(C=c).fit(x[train], y[train])
                scores.append([head.score(x[part], y[part]) for part in (validation, test)])
        return float(max(scores, key=lambda score: score[0])[1])

    with threadpool_limits(1):
        return side_by_side(fold, StratifiedKFold(5).split(y, y))


JOBS = {"table": table_row, "probe": probe}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("model")
    parser.add_argument("data", type=Path, help="a folder for each genre")
    options = parser.parse_args()
    paths = sorted(options.data.glob("*/*"))
    genres = sorted({path.parent.name for path in paths})
    folds = JOBS[options.job](options.model, paths, [genres.index(path.parent.name) for path in paths])
    print(f"track accuracy: {100 * numpy.mean(folds):.1f}")
