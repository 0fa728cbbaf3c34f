"""The Python programs that scripts/benchmark.py times mgc against.

Each runs in worker processes of its own. Its clock starts once all of them have imported their
libraries, loaded the model or the features, and warmed up.
"""

import multiprocessing
import resource
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Job = Callable[[], None]


@dataclass
class Measurement:
    seconds: float
    peak_bytes: int


def transformers_extraction(share: slice, model: str, layer: int, files: list[Path], out: Path) -> Job:
    import soundfile
    import torch
    from safetensors.torch import save_file

    from reference import AST, Reference

    reference = Reference(model, depth=layer)

    @torch.inference_mode()
    def extract(paths: list[Path]) -> None:
        for path in paths:
            samples = soundfile.read(path, dtype="float32")[0]
            windows = [samples]
            if reference.model_type == AST:
                hop = reference.preprocessor.max_length * 160
                windows = [samples[start : start + hop + 240] for start in range(0, len(samples) - 399, hop)]
            states = [reference(reference.prepare(window))[layer][0] for window in windows]
            save_file({"features": torch.cat(states)}, out / f"{path.stem}.safetensors")

    extract(files[:1])
    return lambda: extract(files[share])


def pytorch_head(_share: slice, files: list[Path], epochs: int) -> Job:
    import numpy
    import torch

    from reference_head import Segments, fit

    def third(index: int) -> Segments:
        tracks = [torch.from_numpy(numpy.load(path)) for path in files[index::3]]
        return Segments.of(tracks, [number % 10 for number in range(len(tracks))])

    train, validation = third(0), third(1)

    def train_for(count: int) -> None:
        settings = {
            "epochs": count,
            "patience": count,
            "batch_size": 1500,
            "learning_rate": 1e-3,
            "dropout": 0.4,
        }
        fit(train, validation, 10, settings)

    train_for(1)
    return lambda: train_for(epochs)


def _work(
    prepare: Callable[..., Job], arguments: tuple[Any, ...], threads: int, barrier: Any, results: Any
) -> None:
    import torch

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
    context = multiprocessing.get_context("spawn")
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
    while any(worker.is_alive() for worker in workers):
        if any(worker.exitcode for worker in workers):
            raise RuntimeError("a peer failed")
        time.sleep(0.2)
    figures = [results.get(timeout=10) for _ in workers]
    return Measurement(max(seconds for seconds, _ in figures), sum(peak for _, peak in figures))
