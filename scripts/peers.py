"""The Python programs that scripts/benchmark.py times mgc against.

Each runs in worker processes of its own. Its clock starts once all of them have imported their
libraries, loaded the model or the features, and warmed up.
"""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from engines import Cut, make_extraction
from reference_head import Segments, fit

Job = Callable[[], None]


@dataclass
class Measurement:
    seconds: float
    peak_bytes: int

    def per(self, count: int) -> "Measurement":
        return Measurement(self.seconds / count, self.peak_bytes)


def fastest(figures: list[Measurement]) -> Measurement:
    """The least time and the least memory, which for a peer may come from different layouts."""
    return Measurement(min(one.seconds for one in figures), min(one.peak_bytes for one in figures))


def extraction(share: slice, cut: Cut, engine: str, precision: str, files: list[Path], out: Path) -> Job:
    extract = make_extraction(cut, engine, precision, torch.get_num_threads())

    def run(paths: list[Path]) -> None:
        for path in paths:
            extract(path, out)

    run(files[:1])
    return lambda: run(files[share])


def load_third(files: list[Path], index: int) -> Segments:
    tracks = [load_file(path)["features"] for path in files[index % 3 :: 3]]
    return Segments.of(tracks, [number % 10 for number in range(len(tracks))])


def fit_for(epochs: int, train: Segments, validation: Segments) -> torch.nn.Module:
    settings = {
        "epochs": epochs,
        "patience": epochs,
        "batch_size": 1500,
        "learning_rate": 1e-3,
        "dropout": 0.4,
    }
    return fit(train, validation, 10, settings)


def head_epochs(_share: slice, files: list[Path], epochs: int) -> Job:
    train, validation = load_third(files, 0), load_third(files, 1)

    def run(count: int) -> None:
        fit_for(count, train, validation)

    run(1)
    return lambda: run(epochs)


def _work(
    prepare: Callable[..., Job], arguments: tuple[Any, ...], threads: int, barrier: Any, results: Any
) -> None:
    torch.set_num_threads(threads)
    job = prepare(*arguments)
    barrier.wait()
    start = time.perf_counter()
    job()
    results.put((time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024))


def measure(
    prepare: Callable[..., Job], arguments: tuple[Any, ...], processes: int, threads: int
) -> Measurement:
    """The time until the last process is done, and the sum of their peak memory."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["peers"])
    barrier, results = context.Barrier(processes), context.Queue()
    workers = [
        context.Process(
            target=_work,
            args=(prepare, (slice(index, None, processes), *arguments), threads, barrier, results),
            daemon=True,
        )
        for index in range(processes)
    ]
    for worker in workers:
        worker.start()
    while any(worker.is_alive() for worker in workers) and not any(worker.exitcode for worker in workers):
        time.sleep(0.05)
    if any(codes := [worker.exitcode for worker in workers]):
        raise RuntimeError(f"a peer failed with the exit codes {codes}: {prepare.__name__}{arguments}")
    figures = [results.get(timeout=10) for _ in workers]
    return Measurement(max(seconds for seconds, _ in figures), sum(peak for _, peak in figures))


if __name__ == "__main__":  # MODEL AUDIO OUT: one clip, as a script that is timed from its start
    make_extraction(Cut(sys.argv[1], "wav2vec2", 2, Path()), "transformers", "fp32", 0)(
        Path(sys.argv[2]), Path(sys.argv[3])
    )
