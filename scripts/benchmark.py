#!/usr/bin/env python3
"""Times mgc beside transformers and PyTorch on the CPU. They take turns, and each keeps its best round.

mgc is timed as a user runs it, from the start of the process to its end. The peers get their
better layout of processes and threads, and their start-up is not counted.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy
from safetensors.torch import load_file

import peers
from peers import Measurement
from reference import AST, distance, write_random_checkpoint

CORES = len(os.sched_getaffinity(0))
LAYOUTS = sorted({(1, CORES), (CORES, 1)})
WAVLM_LARGE = {
    "hidden_size": 1024,
    "num_attention_heads": 16,
    "intermediate_size": 4096,
    "num_hidden_layers": 24,
    "feat_extract_norm": "layer",
    "do_stable_layer_norm": True,
}


@dataclass
class Bench:
    mgc: Path
    work: Path
    rounds: int
    tracks: int

    def run(self, *arguments: Any) -> Measurement:
        # GNU time, because a child's peak memory would otherwise start from this process's.
        report = self.work / "peak"
        start = time.perf_counter()
        command = ["time", "-f", "%M", "-o", report, self.mgc, *arguments]
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        return Measurement(time.perf_counter() - start, int(report.read_text()) * 1024)

    def compare(
        self, name: str, ours: Callable[[], Measurement], theirs: Callable[[int, int], Measurement]
    ) -> str:
        mine, peer = [], []
        for _ in range(self.rounds):
            mine.append(ours())
            peer += [(theirs(*layout), layout) for layout in LAYOUTS]
        best = min(mine, key=lambda figures: figures.seconds)
        rival, layout = min(peer, key=lambda pair: pair[0].seconds)
        return (
            f"| {name} | {best.seconds:.2f} s | {rival.seconds:.2f} s ({layout[0]} × {layout[1]}) "
            f"| {rival.seconds / best.seconds:.2f} "
            f"| {best.peak_bytes / 1e9:.1f} GB | {rival.peak_bytes / 1e9:.1f} GB |"
        )

    def extraction(self, name: str, model: str, layer: int) -> str:
        audio, store, theirs = self.work / "audio", self.work / "store", self.work / "theirs"
        if not audio.exists():
            self.run("synth", "--out", self.work / "raw", "--tracks", -(-self.tracks // 4), "--seconds", 30)
            self.run("resample", self.work / "raw", "--out", audio)
        files = sorted(audio.rglob("*.wav"))
        theirs.mkdir(exist_ok=True)

        def per_track(figures: Measurement) -> Measurement:
            return Measurement(figures.seconds / len(files), figures.peak_bytes)

        def ours() -> Measurement:
            shutil.rmtree(store, ignore_errors=True)
            return per_track(
                self.run(
                    "extract", audio, "--model", model, "--layers", layer, "--device", "cpu", "--out", store
                )
            )

        row = self.compare(
            f"`extract`, {name}, to layer {layer}",
            ours,
            lambda *layout: per_track(
                peers.measure(peers.transformers_extraction, (model, layer, files, theirs), *layout)
            ),
        )
        # AST's peer keeps the tokens of the padding, so the first window is compared.
        gaps = [
            distance(load_file(path)["features"][:1214], load_file(theirs / path.name)["features"][:1214])
            for path in store.rglob("*.safetensors")
        ]
        return f"{row} {max(gaps):.0e} |"

    def head(self) -> str:
        folder, out, epochs = self.work / "embeddings", self.work / "run", 3
        folder.mkdir()
        files = [folder / f"{index:04}.npy" for index in range(1000)]
        random = numpy.random.default_rng(0)
        for path in files:
            numpy.save(path, random.standard_normal((1499, 768), dtype=numpy.float32))
        rows = [f"{path.stem},genre{index % 10}\n" for index, path in enumerate(files)]
        (folder / "labels.csv").write_text("track,label\n" + "".join(rows))

        def ours() -> Measurement:
            # The cost of further epochs, which leaves out loading as the peer's clock does.
            def train(count: int) -> Measurement:
                shutil.rmtree(out, ignore_errors=True)
                return self.run("train", folder, "--epochs", count, "--device", "cpu", "--out", out)

            short, long = train(1), train(1 + 2 * epochs)
            return Measurement((long.seconds - short.seconds) / (3 * 2 * epochs), long.peak_bytes)

        def theirs(processes: int, threads: int) -> Measurement:
            processes = min(processes, 3)  # one for each fold
            figures = peers.measure(
                peers.pytorch_head, (files, epochs), processes, max(threads, CORES // processes)
            )
            return Measurement(figures.seconds / (epochs * processes), figures.peak_bytes)

        return self.compare("A head epoch, 500,000 + 500,000 × 768", ours, theirs) + " |"

    def base_model(self) -> str:
        fetched = subprocess.run(
            [self.mgc, "fetch", "wav2vec2-base-960h", "--json"], check=True, capture_output=True
        )
        return str(json.loads(fetched.stdout)["path"])

    def random_model(self, model_type: str, settings: dict[str, Any]) -> str:
        return str(write_random_checkpoint(self.work / model_type, model_type, settings, {}))


CASES: dict[str, Callable[[Bench], str]] = {
    "base-2": lambda bench: bench.extraction("wav2vec2 base", bench.base_model(), 2),
    "wavlm-10": lambda bench: bench.extraction("WavLM large", bench.random_model("wavlm", WAVLM_LARGE), 10),
    "ast-12": lambda bench: bench.extraction("AST", bench.random_model(AST, {}), 12),
    "head": Bench.head,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mgc", type=Path, default=Path(__file__).resolve().parents[1] / "build/mgc")
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--tracks", type=int, default=4 * CORES, help="of 30 s each")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    print("| Work | mgc | Peer (processes × threads) | Ratio | mgc's memory | Peer's | Distance |")
    print("|---|---|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(options.mgc.resolve(), Path(work), options.rounds, options.tracks)
        for case in options.only:
            print(CASES[case](bench), flush=True)


if __name__ == "__main__":
    main()
