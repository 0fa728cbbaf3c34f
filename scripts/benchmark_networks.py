#!/usr/bin/env python3
"""Times a training step of some networks beside the same in PyTorch. They take turns."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import torch

from reference_networks import Network

# head: the model, and the shape of a batch
CASES = {
    "pons-cnn": ("waveform", (16, 110_250, 1)),
    "poonia-cnn": ("logmel", (16, 129, 128)),
    "hassan-cnn": ("logmel", (32, 644, 128)),
    "hassan-transformer": ("logmel", (32, 644, 128)),
    "hassan-crnn": ("logmel", (32, 644, 128)),
    "choi-crnn": ("logmel:rate=12000:fft=512:hop=256:mels=96", (16, 1366, 96)),
    "indrnn": ("logmel", (16, 215, 128)),
}
CLASSES = 4


def run(*command: Any) -> Any:
    return json.loads(subprocess.run([*map(str, command), "--json"], check=True, capture_output=True).stdout)


def mgc_steps(mgc: Path, data: Path, head: str, steps: int, out: Path) -> list[float]:
    """Each epoch is one step, so these include drawing the batch and keeping the weights."""
    model, shape = CASES[head]
    flags = ["--split", "holdout:80/20", "--epochs", steps, "--epoch-size", shape[0], "--device", "cpu"]
    results = run(
        mgc, "run", data, "--model", model, "--head", f"{head}:early-stopping=false", *flags, "--out", out
    )
    fold = json.loads((out / results["results"][0]["folds"][0]["folder"] / "fold.json").read_text())
    return [epoch["seconds"] for epoch in fold["epochs"]]


def pytorch_steps(head: str, steps: int, layout: torch.memory_format) -> list[float]:
    clips = torch.randn(CASES[head][1])
    labels = torch.randint(CLASSES, clips.shape[:1])
    network = Network(head, clips[:1], CLASSES).train().to(memory_format=layout)
    network.layout = layout
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    seconds = []
    for _ in range(steps):
        start = time.perf_counter()
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(clips), labels).backward()
        optimiser.step()
        seconds.append(time.perf_counter() - start)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mgc", type=Path, default=Path(__file__).resolve().parents[1] / "build/mgc")
    parser.add_argument("--only", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--steps", type=int, default=4, help="of which the fastest counts")
    arguments = parser.parse_args()
    print(
        "| Network | mgc | PyTorch | PyTorch, channels last | The better over mgc's |\n|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        run(arguments.mgc, "synth", "--tracks", 5, "--seconds", 30, "--out", work / "data")
        for head in arguments.only:
            own = min(mgc_steps(arguments.mgc, work / "data", head, arguments.steps, work / head))
            peers = [
                min(pytorch_steps(head, arguments.steps, layout))
                for layout in (torch.contiguous_format, torch.channels_last)
            ]
            cells = [f"{1000 * seconds:.0f} ms" for seconds in [own, *peers]]
            print(f"| `{head}` | {' | '.join(cells)} | {min(peers) / own:.2f} |", flush=True)


if __name__ == "__main__":
    main()
