#!/usr/bin/env python3
"""Times every command on few and many tracks, on short and long ones, and with one thread and all."""

import argparse
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy

from benchmark import SCRIPTS, describe_machine, time_command
from families import write_random_checkpoint

# So small that what is timed is the work around the encoder.
TINY_MODEL = {
    "hidden_size": 32,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "conv_dim": [16] * 7,
    "num_conv_pos_embedding_groups": 2,
}
Commands = dict[str, list[Any]]


def write_frames(folder: Path, tracks: int) -> Path:
    folder.mkdir()
    random = numpy.random.default_rng(0)
    for index in range(tracks):
        numpy.save(folder / f"t{index}", random.standard_normal((1499, 16), dtype=numpy.float32))
    rows = [f"t{index},genre{index % min(10, tracks // 3)}\n" for index in range(tracks)]
    (folder / "labels.csv").write_text("track,label\n" + "".join(rows))
    return folder


def by_count(work: Path, tracks: int, model: Path, threads: int) -> Commands:
    audio, sweep, pool = work / "audio", work / "sweep", ["--threads", threads]
    extract = ["extract", audio, "--model", model, *pool, "--out", work / "features"]
    frames = write_frames(work / "frames", tracks)
    return {
        "`synth`": ["synth", "--tracks", tracks // 4, "--seconds", 1, *pool, "--out", audio],
        "`resample`": ["resample", audio, *pool, "--out", work / "resampled"],
        "`extract`": extract,
        "`extract`, with nothing to do": extract,
        "`extract`, handcrafted": [
            *extract[:3],
            "handcrafted",
            *pool,
            "--out",
            work / "hand",
            "--csv",
            work / "t.csv",
        ],
        "`train`, a table, `forest`": [
            "train",
            work / "t.csv",
            "--head",
            "forest",
            *pool,
            "--out",
            work / "table",
        ],
        "`train`, 1,499 frames a track": ["train", frames, "--epochs", 1, *pool, "--out", work / "trained"],
        "`aggregate`, that run": ["aggregate", work / "trained"],
        "`run`": ["run", audio, "--model", model, "--epochs", 3, *pool, "--out", work / "run"],
        "`sweep`, 4 jobs": [
            "sweep",
            "--data",
            audio,
            "--model",
            model,
            "--layers",
            "0,1",
            "--seeds",
            "0,1",
            "--epochs",
            3,
            *pool,
            "--out",
            sweep,
        ],
        "`report`, HTML": ["report", sweep, "--out", work / "report.html"],
        "`report`, CSV": ["report", sweep, "--out", work / "report.csv"],
        "`check`": ["check", sweep, "--expect", work / "report.csv"],
        "`compare`": ["compare", sweep],
        "`probe`": ["probe", audio, "--model", model, "--split", "3fold", *pool, "--out", work / "probe"],
        "`embed`": ["embed", audio, "--model", model, *pool, "--out", work / "rows.npy"],
        "`audit`": ["audit", audio, *pool],
        "`export`": ["export", work / "run", "--out", work / "model.mgc"],
        "`predict`": ["predict", work / "model.mgc", audio, *pool],
    }


def by_length(mgc: Path, work: Path, seconds: int) -> Commands:
    count, audio = 600 // seconds, work / "audio"
    time_command(mgc, "synth", "--tracks", -(-count // 4), "--seconds", seconds, "--out", audio)
    for surplus in sorted(audio.rglob("*.wav"))[count:]:
        surplus.unlink()
    base = ["extract", audio, "--model", "wav2vec2-base-960h", "--layers", 2, "--device", "cpu"]
    commands: Commands = {
        "`resample`": ["resample", audio],
        "`extract`, handcrafted": ["extract", audio, "--model", "handcrafted"],
        "`extract`, `exact`": base,
        "`extract`, `fast`": [*base, "--precision", "fast"],
        "`extract`, `fast`, one thread": [*base, "--precision", "fast", "--threads", 1],
    }
    return {
        name: [*command, "--out", work / str(index)] for index, (name, command) in enumerate(commands.items())
    }


def measure(mgc: Path, work: Path, commands: Commands) -> dict[str, str]:
    figures = {name: time_command(mgc, *command) for name, command in commands.items()}
    shutil.rmtree(work)
    work.mkdir()
    return {name: f"{one.seconds:.1f} s, {one.peak_bytes / 1e9:.1f} GB" for name, one in figures.items()}


def print_table(columns: dict[str, dict[str, str]]) -> None:
    print(f"\n| Command | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for name in next(iter(columns.values())):
        print(f"| {name} | {' | '.join(column[name] for column in columns.values())} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mgc", type=Path, default=SCRIPTS.parent / "build/mgc")
    parser.add_argument("--only", choices=["count", "length"])
    options = parser.parse_args()
    describe_machine()
    with tempfile.TemporaryDirectory() as folder:
        mgc, work = options.mgc, Path(folder, "work")
        work.mkdir()
        if options.only != "length":
            model = write_random_checkpoint(Path(folder, "model"), "wav2vec2", TINY_MODEL, {})
            sizes = {
                "12 tracks": (12, 0),
                "1,000": (1000, 0),
                "1,000, one thread": (1000, 1),
                "10,000": (10_000, 0),
            }
            print_table(
                {
                    name: measure(mgc, work, by_count(work, tracks, model, threads))
                    for name, (tracks, threads) in sizes.items()
                }
            )
        if options.only != "count":
            print_table(
                {
                    f"{600 // seconds} × {seconds} s": measure(mgc, work, by_length(mgc, work, seconds))
                    for seconds in (1, 3, 30, 600)
                }
            )


if __name__ == "__main__":
    main()
