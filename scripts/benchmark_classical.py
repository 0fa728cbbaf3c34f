#!/usr/bin/env python3
"""Times mgc's handcrafted features beside librosa, and its heads beside scikit-learn. They take turns."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

SCRIPTS = Path(__file__).resolve().parent
HEADS = [
    "logreg",
    "knn:k=3",
    "svm",
    "naive-bayes",
    "tree",
    "forest:trees=1000:depth=10",
    "xgboost",
    "mlp:solver=lbfgs",
    "mlp:widths=100:early-stopping=false",
    "ensemble:logreg+knn+forest",
]
LIKE_SCIKIT_LEARN = ["--batch-size", 200, "--dropout", 0]  # for the MLP with Adam


def timed(*command: Any) -> tuple[Any, float]:
    """The JSON that a command prints, and its time from start to end."""
    start = time.perf_counter()
    printed = subprocess.run(list(map(str, command)), check=True, capture_output=True).stdout
    return json.loads(printed), time.perf_counter() - start


def peer(*arguments: Any) -> tuple[Any, float]:
    return timed(sys.executable, SCRIPTS / "reference_classical.py", *arguments)


def compare_descriptors(mgc: Path, audio: Path, out: Path) -> None:
    done, seconds = timed(mgc, "extract", audio, "--model", "handcrafted", "--out", out, "--json")
    print(
        f"\n{done['computed']} tracks of {audio.name}\n\n| Program | ms a track | Over mgc's |\n|---|---|---|"
    )
    for name, taken in [
        ("mgc, the whole command", seconds),
        ("librosa, warm, a call for each descriptor", peer("audio", audio)[0]["seconds"]),
        ("librosa, warm, sharing one spectrogram", peer("audio", audio, "--shared")[0]["seconds"]),
    ]:
        print(f"| {name} | {1000 * taken / done['computed']:.1f} | {taken / seconds:.1f} |", flush=True)


def compare_heads(mgc: Path, table: Path, heads: list[str], flags: list[str], work: Path) -> None:
    columns = [
        "Accuracy",
        "scikit-learn's",
        "Whole command",
        "scikit-learn's",
        "Folds alone",
        "scikit-learn's",
    ]
    print(f"\n| Head | {' | '.join(columns)} |\n{'|---' * 7}|")
    for index, head in enumerate(heads):
        out = work / str(index)
        ours, seconds = timed(
            mgc,
            "train",
            table,
            "--head",
            head,
            *LIKE_SCIKIT_LEARN,
            *flags,
            "--device",
            "cpu",
            "--out",
            out,
            "--json",
        )
        theirs, their_seconds = peer("run", out)
        accuracies = [ours["results"][0]["track"]["sum"]["accuracy"]["mean"], theirs["accuracy"]]
        times = [seconds, their_seconds, ours["timings"]["train_seconds"], theirs["seconds"]]
        cells = [f"{100 * value:.1f}" for value in accuracies] + [f"{value:.2f} s" for value in times]
        print(f"| `{head}` | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other flags go to mgc train.", allow_abbrev=False
    )
    parser.add_argument("--mgc", type=Path, default=SCRIPTS.parent / "build/mgc")
    parser.add_argument("--audio", type=Path, nargs="+", default=[], help="folders of genres")
    parser.add_argument("--table", type=Path, help="a CSV of numbers, whose first column names the rows")
    parser.add_argument("--heads", nargs="+", default=HEADS)
    options, flags = parser.parse_known_args()
    if not options.audio and not options.table:
        parser.error("give --audio, --table or both")
    with tempfile.TemporaryDirectory() as work:
        for index, audio in enumerate(options.audio):
            compare_descriptors(options.mgc, audio, Path(work, f"features-{index}"))
        if options.table:
            compare_heads(options.mgc, options.table, options.heads, flags, Path(work))


if __name__ == "__main__":
    main()
