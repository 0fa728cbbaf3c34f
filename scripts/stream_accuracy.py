#!/usr/bin/env python3
"""Streams a fold's test tracks to its head, and gives the accuracy by the seconds heard."""

import argparse
import csv
import json
import subprocess
from pathlib import Path

SECONDS = (1, 2, 3, 5, 10, 20, 30)


def decisions(track: Path, predict: list[str]) -> list[str]:
    """The genre after each second."""
    decode = ["ffmpeg", "-v", "error", "-i", str(track), "-f", "wav", "-"]
    audio = subprocess.run(decode, capture_output=True, check=True).stdout
    lines = subprocess.run(predict, input=audio, capture_output=True, check=True).stdout.splitlines()
    return [json.loads(line)["genre"] for line in lines]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to mgc predict.")
    parser.add_argument("run", type=Path, help="a run on one layer")
    parser.add_argument("data", type=Path, help="its folder of audio")
    parser.add_argument("--fold", default="1")
    parser.add_argument("--every", type=int, default=1, help="take one track in so many")
    parser.add_argument("--mgc", default=str(Path(__file__).resolve().parents[1] / "build/mgc"))
    arguments, flags = parser.parse_known_args()
    predict = [arguments.mgc, "predict", str(arguments.run), "-", "--fold", arguments.fold]
    predict += ["--rule", "sum", "--json", *flags]
    with (arguments.run / "predictions.csv").open(newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["fold"] == arguments.fold]
    rows = rows[:: arguments.every]
    hits = []
    agreed = 0
    for row in rows:
        heard = decisions(next(arguments.data.glob(row["track"] + ".*")), predict)
        guesses = [heard[:seconds][-1] for seconds in SECONDS] + [heard[-1]]
        agreed += heard[-1] == row["sum"]
        hits.append([guess == row["label"] for guess in guesses])
    print(f"{agreed} of {len(rows)} streams end on their file's genre")
    for name, column in zip(
        [f"{seconds} s" for seconds in SECONDS] + ["end"], zip(*hits, strict=True), strict=True
    ):
        print(f"{name}: {100 * sum(column) / len(column):.1f}")


if __name__ == "__main__":
    main()
