#!/usr/bin/env python3
"""Follows MARBLE's procedure in plain PyTorch on a probe's own features and split, as a check on mgc's."""

import argparse
import copy
import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import nn

RATES = [1e-2, 5e-3, 1e-3, 5e-4, 1e-4]
Examples = tuple[torch.Tensor, torch.Tensor]  # [tracks, layers, width], and the classes


class Probe(nn.Module):
    def __init__(self, layers: int, width: int, classes: int) -> None:
        super().__init__()
        self.mix = nn.Parameter(torch.zeros(layers, 1))
        self.mlp = nn.Sequential(nn.Linear(width, 512), nn.ReLU(), nn.Dropout(0.2), nn.Linear(512, classes))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.mlp((x * self.mix.softmax(0)).sum(1))
        return logits


@torch.no_grad()
def accuracy(probe: Probe, examples: Examples) -> float:
    return float((probe.eval()(examples[0]).argmax(1) == examples[1]).double().mean())


def fit(train: Examples, validation: Examples, rate: float) -> Probe:
    rows, labels = train
    probe = Probe(rows.shape[1], rows.shape[2], int(labels.max()) + 1)
    adam = torch.optim.Adam(probe.parameters(), rate, fused=True)
    schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(adam, "max", factor=0.5, patience=6)
    best, best_epoch, kept = -1.0, 0, probe
    for epoch in range(100):
        for batch in torch.randperm(len(rows)).split(64):
            adam.zero_grad()
            torch.autograd.backward(nn.functional.cross_entropy(probe.train()(rows[batch]), labels[batch]))
            adam.step()
        schedule.step(now := accuracy(probe, validation))
        if now > best:
            best, best_epoch, kept = now, epoch, copy.deepcopy(probe)
        if epoch - best_epoch == 20:
            break
    return kept


def read_means(store: Path, layer: str) -> dict[str, torch.Tensor]:
    """By track id."""
    means: dict[str, torch.Tensor] = {}
    name = f"layer-{layer}-pieces-1"
    for file in map(load_file, (store / "pooled").glob("*.safetensors")):
        if name in file:
            tracks = json.loads(file["tracks"].numpy().tobytes())["tracks"]
            means |= {track["id"]: row[0, 0] for track, row in zip(tracks, file[name], strict=True)}
    return means


def read_examples(study: Path, entry: dict[str, Any]) -> list[Examples]:
    """Those of training, validation and test."""
    fold = json.loads((study / entry["folds"][0]["folder"] / "fold.json").read_text(encoding="utf-8"))
    layers = [read_means(Path(entry["features"]["folder"]), layer) for layer in entry["layer"].split("+")]
    return [
        (
            torch.stack([torch.stack([layer[track["id"]] for layer in layers]) for track in fold[role]]),
            torch.tensor([fold["classes"].index(track["label"]) for track in fold[role]]),
        )
        for role in ("train", "validation", "test")
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path, help="from mgc probe --protocol marble, with one model")
    study = parser.parse_args().study
    entries = json.loads((study / "results.json").read_text(encoding="utf-8"))["results"]
    for selected in filter(lambda entry: entry.get("selected"), entries):
        torch.manual_seed(selected["seed"])
        outcomes = []
        for entry in entries:
            if entry.get("selected") or entry["seed"] != selected["seed"]:
                continue
            train, validation, test = read_examples(study, entry)
            probes = [fit(train, validation, rate) for rate in RATES]
            outcomes += [(accuracy(probe, validation), accuracy(probe, test)) for probe in probes]
        ours = selected["track"]["selected"]["accuracy"]["mean"]
        theirs = max(outcomes, key=lambda outcome: outcome[0])[1]
        print(f"seed {selected['seed']}: mgc {100 * ours:.1f}, PyTorch {100 * theirs:.1f}", flush=True)


if __name__ == "__main__":
    main()
