#!/usr/bin/env python3
"""Times `mgc.embed` beside the library's own call and transformers. They take turns, all warm."""

import argparse
import statistics
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soxr
import torch
import transformers
from numpy.typing import NDArray

import mgc

RATE = 22050
Samples = NDArray[np.float32]


def make_transformers(name: str) -> Callable[[Samples], object]:
    prepare = transformers.AutoFeatureExtractor.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name).eval()
    encoder = model.encoder if model.config.is_encoder_decoder else model

    @torch.inference_mode()
    def embed(samples: Samples) -> object:
        rate = prepare.sampling_rate
        windows = torch.from_numpy(soxr.resample(samples, RATE, rate)).split(30 * rate)
        inputs = (prepare(window.numpy(), sampling_rate=rate, return_tensors="pt") for window in windows)
        return torch.cat([encoder(**one).last_hidden_state[0] for one in inputs]).numpy()

    return embed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--timer", type=Path, default=Path(__file__).parents[1] / "build/mgc_time_embedder")
    parser.add_argument("--model", default="openai/whisper-base")
    parser.add_argument("--seconds", type=int, nargs="+", default=[1, 30, 600])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    peer = make_transformers(options.model)
    command = [options.timer, options.model, str(RATE)]
    library = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def time_all(seconds: int) -> list[float]:
        assert library.stdin and library.stdout
        samples = np.random.default_rng(0).standard_normal(seconds * RATE, np.float32) / np.float32(10)
        with tempfile.NamedTemporaryFile() as file:
            samples.tofile(file.name)
            print(file.name, file=library.stdin, flush=True)
            return [
                float(library.stdout.readline()),
                timeit.timeit(lambda: mgc.embed(samples, RATE, model=options.model, device="cpu"), number=1),
                timeit.timeit(lambda: peer(samples), number=1),
            ]

    time_all(30)
    print("| Audio | The library | `mgc.embed` | transformers | Over the library's | transformers' over it |")
    print("|---" * 6 + "|")
    for seconds in options.seconds:
        rounds = [time_all(seconds) for _ in range(options.rounds * (3 if seconds <= 30 else 1))]
        own, ours, theirs = (statistics.median(column) for column in zip(*rounds, strict=True))
        times = " | ".join(f"{one:.3g} s" for one in (own, ours, theirs))
        print(f"| {seconds} s | {times} | {ours / own:.2f} | {theirs / ours:.2f} |", flush=True)
    library.communicate()


if __name__ == "__main__":
    main()
