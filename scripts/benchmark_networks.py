#!/usr/bin/env python3
"""Times a training step of some networks beside the same in PyTorch. They take turns."""

import argparse
import functools
import json
import statistics
import tempfile
from pathlib import Path

import torch

import peers
from benchmark import CORES, PRECISIONS, SCRIPTS, describe_machine, memory, speed_up, take_turns, time_command
from peers import Measurement
from reference_networks import Network

# head: the model, and the shape of a batch
CASES = {
    "pons-cnn": ("waveform", (16, 110_250, 1)),
    "poonia-cnn": ("logmel", (16, 129, 128)),
    "hassan-cnn": ("logmel", (32, 644, 128)),
    "hassan-transformer": ("logmel", (32, 644, 128)),
    "hassan-crnn": ("logmel", (32, 644, 128)),
    "choi-crnn": ("logmel:rate=12000:fft=512:hop=256:mels=96", (16, 1366, 96)),
    "bbnn:clip=6": ("logmel:hop=1024", (90, 129, 128)),
    "indrnn": ("logmel", (16, 215, 128)),
}
CLASSES = 4
PEERS = ["PyTorch", "channels last", "`torch.compile`"]


def mgc_step(mgc: Path, work: Path, head: str, steps: int, precision: str) -> Measurement:
    """Each epoch is one step, so it includes drawing the batch. The first one warms up."""
    model, (batch, *_) = CASES[head]
    with tempfile.TemporaryDirectory(dir=work) as out:
        flags = ["--epochs", 1 + steps, "--patience", 1 + steps, "--epoch-size", batch, "--batch-size", batch]
        flags += ["--split", "holdout:80/20", "--precision", precision, "--device", "cpu", "--out", out]
        whole = time_command(
            mgc, "run", work / "data", "--model", model, "--head", f"{head}:early-stopping=false", *flags
        )
        epochs = json.loads(next(Path(out).rglob("fold.json")).read_text())["epochs"]
    return Measurement(statistics.mean(epoch["seconds"] for epoch in epochs[1:]), whole.peak_bytes)


def pytorch_steps(_share: slice, head: str, steps: int, peer: str) -> peers.Job:
    clips = torch.randn(CASES[head][1])
    labels = torch.randint(CLASSES, clips.shape[:1])
    layout = torch.contiguous_format if peer == "PyTorch" else torch.channels_last
    network = Network(head.partition(":")[0], clips[:1], CLASSES).train().to(memory_format=layout)
    network.layout = layout
    # Exporting leaves one plain graph of the layers, which the compiler would otherwise break up.
    compiles = peer == "`torch.compile`"
    forward = torch.compile(torch.export.export(network, (clips,)).module()) if compiles else network
    optimiser = torch.optim.Adam(network.parameters(), fused=True)

    def run(count: int) -> None:
        for _ in range(count):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(forward(clips), labels).backward()
            optimiser.step()

    run(1)
    return lambda: run(steps)


def pytorch_step(head: str, steps: int, peer: str) -> Measurement:
    return peers.measure(pytorch_steps, (head, steps, peer), 1, CORES).per(steps)


def print_row(mgc: Path, work: Path, head: str, steps: int, count: int) -> None:
    # The compiler would unroll IndRNN's thousand steps.
    rivals = PEERS[:-1] if head == "indrnn" else PEERS
    programs = {name: functools.partial(mgc_step, mgc, work, head, steps, name) for name in PRECISIONS}
    programs |= {peer: functools.partial(pytorch_step, head, steps, peer) for peer in rivals}
    rounds = take_turns(programs, count)
    cells = [
        f"{1000 * statistics.median(one[name].seconds for one in rounds):,.0f} ms, {memory(rounds, name)}"
        if name in programs
        else ""
        for name in PRECISIONS + PEERS
    ]
    cells += [speed_up(rounds, own, rivals) for own in PRECISIONS]
    print(f"| `{head}` | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mgc", type=Path, default=SCRIPTS.parent / "build/mgc")
    parser.add_argument("--only", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--steps", type=int, default=3, help="in each round")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    describe_machine(options.rounds)
    header = ["Network", *(f"`{name}`" for name in PRECISIONS), *PEERS]
    header += [f"The fastest over `{name}`" for name in PRECISIONS]
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        time_command(options.mgc, "synth", "--tracks", 6, "--seconds", 30, "--out", work / "data")
        for head in options.only:
            print_row(options.mgc, work, head, options.steps, options.rounds)


if __name__ == "__main__":
    main()
