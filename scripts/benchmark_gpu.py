#!/usr/bin/env python3
"""Times mgc beside transformers and PyTorch on one GPU, with random weights and generated audio.

They take turns. A peer is timed once it is warm. mgc is timed from the start of its process, and in
extraction also as the peer is: from the first track to the last file.
"""

import argparse
import functools
import json
import multiprocessing
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch

from benchmark import SCRIPTS
from engines import Cut, OneLayer, make_batches, save_features
from estimate_gpu import run_quietly
from families import TABLE_1, write_random_checkpoint
from peers import fit_for, load_third
from reference import AST

MODELS: dict[str, tuple[str, dict[str, Any]]] = TABLE_1 | {"ast": (AST, {})}
EXTRACTION_AIMS = {"wavlm-large": 2, "hubert-large": 1.5, "wav2vec2-base": 1.5, "ast": 1.5}
BATCH = 8


def seconds_of(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def last_layer(name: str) -> int:
    return int(MODELS[name][1].get("num_hidden_layers", 12))


def make_transformers(cut: Cut, device: str, dtype: torch.dtype, compiled: bool) -> Callable[[Any], None]:
    """Threads read and write the files, and the GPU takes batches of tracks."""
    model = OneLayer(cut).to(device, dtype)
    encode = torch.compile(model) if compiled else model
    prepare = make_batches(cut)

    def save(states: torch.Tensor, paths: list[Path]) -> None:
        for path, state in zip(paths, states.cpu().chunk(len(paths)), strict=True):
            save_features(state.flatten(0, 1).numpy(), path, cut.exports)

    @torch.inference_mode()
    def extract(paths: list[Path]) -> None:
        with ThreadPoolExecutor(8) as readers, ThreadPoolExecutor(4) as writers:
            tracks, saved = readers.map(prepare, paths), []
            for first in range(0, len(paths), BATCH):
                some = paths[first : first + BATCH]
                batch = torch.cat([torch.from_numpy(window) for _ in some for window in next(tracks)])
                saved.append(writers.submit(save, encode(batch.to(device, dtype)), some))
            for done in saved:
                done.result()

    return extract


@functools.cache
def transformers_ways(work: Path, name: str, device: str, precision: str, may_compile: bool) -> Any:
    torch.backends.cudnn.allow_tf32 = False
    torch.set_num_threads(1)
    cut = Cut(str(work / name), MODELS[name][0], last_layer(name), work / f"{name}-peer")
    cut.exports.mkdir(exist_ok=True)
    if precision == "exact":
        return {"float32": make_transformers(cut, device, torch.float32, False)}
    ways = {"float16": False} | ({"float16, compiled": True} if may_compile else {})
    return {way: make_transformers(cut, device, torch.float16, compiled) for way, compiled in ways.items()}


def time_transformers(setting: tuple[Any, ...], files: list[Path], only: str = "") -> dict[str, float]:
    """The seconds of each way, or of one. It runs in a process that keeps its models."""
    ways = transformers_ways(*setting)
    seconds = {way: seconds_of(functools.partial(ways[way], files)) for way in ([only] if only else ways)}
    for path in (setting[0] / f"{setting[1]}-peer").iterdir():
        path.unlink()
    torch.cuda.empty_cache()
    return seconds


class GpuBench:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options, self.work = options, work
        context = multiprocessing.get_context("spawn")
        self.processes = {name: ProcessPoolExecutor(1, context) for name in MODELS}

    def mgc(self, *arguments: Any, out: str = "out") -> dict[str, float]:
        """The seconds of the command and, for `extract`, of its work."""
        shutil.rmtree(self.work / out, ignore_errors=True)
        device = [] if arguments[0] in ("synth", "resample") else ["--device", self.options.device]
        start = time.perf_counter()
        printed = run_quietly([self.options.mgc, *arguments, *device, "--json", "--out", self.work / out])
        seconds = {"command": time.perf_counter() - start}
        return seconds | ({"work": json.loads(printed)["seconds"]} if arguments[0] == "extract" else {})

    def files(self, precision: str) -> list[Path]:
        return sorted((self.work / precision).rglob("*.wav"))

    def setting(self, name: str, precision: str) -> tuple[Any, ...]:
        return self.work, name, self.options.device, precision, not self.options.no_compile

    def prepare(self) -> None:
        """Writes the models and the audio, and warms up the peers, all side by side."""
        only = self.options.only
        needed = {
            *only,
            *(["wav2vec2-base"] if "heads" in only else []),
            *(MODELS if "table" in only else []),
        }
        jobs = [
            self.processes[name].submit(write_random_checkpoint, self.work / name, *build, {}, seed)
            for seed, (name, build) in enumerate(MODELS.items())
            if name in needed
        ]
        self.mgc("synth", "--tracks", self.options.tracks // 4, "--seconds", self.options.seconds, out="raw")
        self.mgc("resample", self.work / "raw", out="fast")
        for path in self.files("fast")[:: self.options.exact_share]:
            link = self.work / "exact" / path.relative_to(self.work / "fast")
            link.parent.mkdir(parents=True, exist_ok=True)
            link.hardlink_to(path)
        warm_ups = [
            self.processes[name].submit(
                time_transformers, self.setting(name, precision), files[: BATCH + len(files) % BATCH]
            )
            for name in EXTRACTION_AIMS.keys() & only
            for precision, files in [(precision, self.files(precision)) for precision in ("fast", "exact")]
        ]
        for written in jobs:
            written.result()
        for warmed in warm_ups:
            warmed.result()

    def compare(
        self, work: str, ours: Callable[[], dict[str, float]], theirs: Callable[[], float], aim: float
    ) -> None:
        rounds = [ours() | {"peer": theirs()} for _ in range(self.options.rounds)]

        def cell(key: str) -> str:
            if key not in rounds[0]:
                return ""
            ratios = sorted(one["peer"] / one[key] for one in rounds)
            spread = f"; {statistics.median(ratios):.2f}× ({ratios[0]:.2f} to {ratios[-1]:.2f})"
            return f"{statistics.median(one[key] for one in rounds):.1f} s{spread if key != 'peer' else ''}"

        print(f"| {work} | {cell('peer')} | {cell('work')} | {cell('command')} | {aim}× |", flush=True)

    def extraction(self, name: str, precision: str) -> None:
        files = self.files(precision)

        def peer(some: list[Path], only: str = "") -> dict[str, float]:
            return (
                self.processes[name]
                .submit(time_transformers, self.setting(name, precision), some, only)
                .result()
            )

        trial = peer(files[: 8 * BATCH])
        best = min(trial, key=trial.__getitem__)
        flags = ["--model", self.work / name, "--layers", last_layer(name), "--precision", precision]
        self.compare(
            f"`extract`, `{precision}`, {name}, {len(files)} tracks, against {best}",
            lambda: self.mgc("extract", self.work / precision, *flags),
            lambda: peer(files, best)[best],
            EXTRACTION_AIMS[name] if precision == "fast" else 1.2,
        )

    def heads(self) -> None:
        """Every head of the peer does the same work, so one is timed for all."""
        layers, epochs = range(1, 9), self.options.epochs
        flags = ["--model", self.work / "wav2vec2-base", "--layers", ",".join(map(str, layers))]
        self.mgc("extract", self.work / "fast", *flags, "--precision", "fast", out="store")
        files = sorted((self.work / "store/layer-1").rglob("*.safetensors"))
        train, validation = (load_third(files, index).to(self.options.device) for index in range(2))
        fit_for(1, train, validation)
        flags = ["--epochs", epochs, "--patience", epochs, "--precision", "fast", "--split", "3fold"]
        timed = min(epochs, 10)
        self.compare(
            f"3 folds × {len(layers)} layers of heads",
            lambda: self.mgc("train", self.work / "store", *flags),
            lambda: seconds_of(lambda: fit_for(timed, train, validation)) * epochs / timed * 3 * len(layers),
            10,
        )
        shutil.rmtree(self.work / "store")

    def table(self) -> None:
        config = json.loads((SCRIPTS.parent / "configs/table1.json").read_text(encoding="utf-8"))
        for model, name in zip(config["models"], TABLE_1, strict=True):
            model["model"] = str(self.work / name)
        epochs = self.options.epochs
        config |= {"splits": ["3fold"], "precision": "fast", "epochs": epochs, "patience": epochs}
        (self.work / "table1.json").write_text(json.dumps(config), encoding="utf-8")
        seconds = self.mgc("sweep", self.work / "table1.json", "--data", self.work / "raw")["command"]
        print(f"| Table I's 48 rows | | | {seconds:.0f} s | 120 s |", flush=True)

    def run(self) -> None:
        for name in EXTRACTION_AIMS:
            for precision in ("fast", "exact") if name in self.options.only else ():
                self.extraction(name, precision)
        for process in self.processes.values():
            process.shutdown()  # which frees the card's memory
        for case in (self.heads, self.table):
            if case.__name__ in self.options.only:
                case()


def parse_options(arguments: list[str] | None = None) -> argparse.Namespace:
    cases = [*EXTRACTION_AIMS, "heads", "table"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mgc", type=Path, default=SCRIPTS.parent / "build/mgc")
    parser.add_argument("--only", nargs="+", choices=cases, default=cases)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--tracks", type=int, default=1000)
    parser.add_argument("--exact-share", type=int, default=1, metavar="N", help="every Nth track for `exact`")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--epochs", type=int, default=70)
    parser.add_argument("--no-compile", action="store_true", help="leave torch.compile out")
    return parser.parse_args(arguments)


def main() -> None:
    options = parse_options()
    print("The CPU" if options.device == "cpu" else torch.cuda.get_device_name(options.device))
    print("\n| Work | Peer | mgc's work | mgc's command | Aim |\n|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as work:
        bench = GpuBench(options, Path(work))
        bench.prepare()
        bench.run()


if __name__ == "__main__":
    main()
