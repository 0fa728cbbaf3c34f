#!/usr/bin/env python3
"""Counts the work of Table I in `fast` on the stand-in device, and prints the time that it implies.

Nothing is timed. One batch of tracks and a few steps of the heads are counted at the real widths, and
multiplied up. Run scripts/test.sh first, which builds the stand-in.
"""

import argparse
import functools
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import pandas

from families import TABLE_1, write_random_checkpoint

ROOT = Path(__file__).resolve().parents[1]
TRACKS, TRACKS_IN_BATCH, EPOCHS, FOLDS, HEADS_IN_STACK = 1000, 8, 70, 3, 24
# Two thirds of the H100 SXM's data sheet, without sparsity.
RATES = pandas.Series({"flops_16": 989e12, "flops_32": 67e12, "bytes_touched": 3.35e12}) * 2 / 3
SECONDS_TO_LAUNCH = 7e-6


def run_quietly(command: list[Any], **environment: str) -> str:
    done = subprocess.run(
        list(map(str, command)), env=os.environ | environment, capture_output=True, text=True
    )
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout


def counts_of(mgc: Path, *arguments: Any) -> pandas.DataFrame:
    """The counts so far at each step of Adam, and in the last row at the command's end."""
    with tempfile.NamedTemporaryFile() as counts:
        library = mgc.with_name("libmgc_stand_in.so")
        run_quietly([mgc, *arguments], LD_PRELOAD=str(library), STAND_IN_COUNTS=counts.name)
        return pandas.read_csv(counts.name).astype(float)


def between_steps(counts: pandas.DataFrame) -> pandas.DataFrame:
    """Most rows are one step. The others also hold the end of an epoch."""
    return counts.iloc[:-1].diff().dropna()


class Counter:
    def __init__(self, mgc: Path, work: Path) -> None:
        self.mgc, self.work = mgc, work

    def out(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.work))

    def synth(self, tracks: int) -> Path:
        """Four genres. A track has 1,500 frames, which is one batch of a head."""
        out = self.out()
        run_quietly([self.mgc, "synth", "--tracks", tracks // 4, "--seconds", 30.01, "--out", out])
        return out

    def sweep(self, model: Path, tracks: int, **config: Any) -> pandas.DataFrame:
        path = self.out() / "sweep.json"
        path.write_text(json.dumps(config | {"models": [str(model)], "precision": "fast"}), encoding="utf-8")
        return counts_of(self.mgc, "sweep", path, "--data", self.synth(tracks), "--out", self.out())

    def extraction(self, name: str, layers: list[Any]) -> "pandas.Series[float]":
        """Loading the weights is counted with every batch, so this is a little high."""
        model_type, config = TABLE_1[name]
        model = write_random_checkpoint(self.out(), model_type, config | {"num_hidden_layers": 1}, {})
        flags = ["extract", self.synth(TRACKS_IN_BATCH), "--model", model, "--precision", "fast", "--layers"]
        front, first = (counts_of(self.mgc, *flags, layer, "--out", self.out()).iloc[-1] for layer in (0, 1))
        blocks = config.get("num_hidden_layers", 12)
        # 80 GB hold 15 layers at a time, and each pass starts from the audio.
        ends = [*layers[14:-1:15], blocks]
        return (len(ends) * front + sum(ends) * (first - front)) * TRACKS / TRACKS_IN_BATCH

    def heads(self, width: int) -> tuple["pandas.Series[float]", "pandas.Series[float]"]:
        """A step of a full stack, and what one head does alone in an epoch."""
        config = {"hidden_size": width, "num_attention_heads": 1, "num_hidden_layers": 1, "conv_dim": [8] * 7}
        model = write_random_checkpoint(self.out(), "wav2vec2", config, {})
        head = {"layers": [0], "heads": ["paper-mlp"], "double_softmax": True, "groups": "none"}
        seeds = list(range(HEADS_IN_STACK // FOLDS))
        stack = between_steps(self.sweep(model, 12, **head, splits=["3fold"], seeds=seeds, epochs=5))
        validation = 44  # tracks, which are scored as one piece
        alone = between_steps(self.sweep(model, 52, **head, splits=["holdout:8/84/8"], epochs=2))
        print(
            f"At width {width}, a step takes {stack.operations.median():.0f} operations for "
            f"{HEADS_IN_STACK} heads, and {alone.operations.median():.0f} for one."
        )
        return stack.median(), (alone.max() - alone.median()) * TRACKS / FOLDS / validation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mgc", type=Path, default=ROOT / "build/mgc")
    models = json.loads((ROOT / "configs/table1.json").read_text(encoding="utf-8"))["models"]
    parts: dict[str, Any] = dict.fromkeys(["Extraction", "The heads' steps", "Their validation"], 0)
    with tempfile.TemporaryDirectory() as work:
        counter = Counter(parser.parse_args().mgc.resolve(), Path(work))
        heads = functools.cache(counter.heads)
        for name, model in zip(TABLE_1, models, strict=True):
            step, alone = heads(TABLE_1[name][1].get("hidden_size", 768))
            count = FOLDS * len(model["layers"])
            parts["Extraction"] += counter.extraction(name, model["layers"])
            parts["The heads' steps"] += step * -(-count // HEADS_IN_STACK) * EPOCHS * TRACKS / FOLDS
            parts["Their validation"] += alone * count * EPOCHS
    print("\n| Part | PFLOP, 16 bits | PFLOP, 32 bits | TB | Launches | On the card | To launch |")
    print("|---" * 7 + "|")
    for name, part in parts.items():
        print(
            f"| {name} | {part.flops_16 / 1e15:.1f} | {part.flops_32 / 1e15:.1f} "
            f"| {part.bytes_touched / 1e12:.0f} | {part.operations / 1e6:.1f} million "
            f"| {(part / RATES).sum():.0f} s | {part.operations * SECONDS_TO_LAUNCH:.0f} s |"
        )


if __name__ == "__main__":
    main()
