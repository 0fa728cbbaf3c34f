#!/usr/bin/env python3
"""Trains a run's head in plain PyTorch on the run's own features and folds, as a check on mgc's."""

import argparse
import copy
import json
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import nn


@dataclass
class Segments:
    values: torch.Tensor  # [segments, width]
    labels: torch.Tensor  # [segments]
    counts: list[int]  # segments of each track

    @staticmethod
    def of(tracks: list[torch.Tensor], labels: list[int]) -> "Segments":
        counts = [len(track) for track in tracks]
        return Segments(
            torch.cat(tracks).float(), torch.tensor(labels).repeat_interleave(torch.tensor(counts)), counts
        )

    def to(self, device: str) -> "Segments":
        return Segments(self.values.to(device), self.labels.to(device), self.counts)


def make_head(width: int, classes: int, dropout: float = 0.4) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(width, 128),
        nn.ReLU(inplace=True),
        nn.Dropout(dropout),
        nn.Linear(128, 64),
        nn.ReLU(inplace=True),
        nn.Dropout(dropout),
        nn.Linear(64, classes),
    )


def make_paper_head(width: int, classes: int, dropout: float = 0.4) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in [(width, 128), (128, 64), (64, 64)]:
        layers += [nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.ReLU(), nn.Dropout(dropout)]
    return nn.Sequential(*layers, nn.Linear(64, classes))


HEADS = {"mlp": make_head, "paper-mlp": make_paper_head}


@torch.inference_mode()
def predict_logits(head: nn.Module, segments: Segments) -> torch.Tensor:
    head.eval()
    return torch.cat([head(part) for part in segments.values.split(6000)])


def fit(train: Segments, validation: Segments, classes: int, settings: dict[str, Any]) -> nn.Module:
    """A careful loop: features in memory, no DataLoader, a reused batch and the fused Adam."""
    head = HEADS[settings.get("head", "mlp")](train.values.shape[1], classes, settings["dropout"])
    head.to(train.values.device)

    def loss_of(logits: torch.Tensor, labels: torch.Tensor, smoothing: float = 0) -> torch.Tensor:
        return nn.functional.cross_entropy(
            logits.softmax(1) if settings.get("double_softmax") else logits, labels, label_smoothing=smoothing
        )

    optimiser = torch.optim.Adam(head.parameters(), settings["learning_rate"], fused=True)
    buffer = train.values.new_empty(settings["batch_size"], train.values.shape[1])
    best_merit, lowest_loss, last_gain, best_state = (-1.0, 0.0), float("inf"), 0, head.state_dict()
    for epoch in range(settings["epochs"]):
        head.train()
        for rows in torch.randperm(len(train.labels), device=buffer.device).split(settings["batch_size"]):
            batch = torch.index_select(train.values, 0, rows, out=buffer[: len(rows)])
            optimiser.zero_grad()
            loss_of(head(batch), train.labels[rows], settings.get("smoothing", 0)).backward()
            optimiser.step()
        logits = predict_logits(head, validation)
        loss = float(loss_of(logits, validation.labels))
        accuracy = float((logits.argmax(1) == validation.labels).double().mean())
        merit = (accuracy if settings.get("keep") == "accuracy" else 0, -loss)
        if merit > best_merit:
            best_merit, last_gain, best_state = merit, epoch, copy.deepcopy(head.state_dict())
        if loss < lowest_loss:
            lowest_loss, last_gain = loss, epoch
        if epoch - last_gain >= settings["patience"]:
            break
    head.load_state_dict(best_state)
    return head


def cross_validate(run: Path, seed: int, retest: bool = False) -> dict[str, list[float]]:
    """Each fold's segment accuracy and sum-rule track accuracy, for the run's first entry."""
    results = json.loads((run / "results.json").read_text(encoding="utf-8"))
    entry = results["results"][0]
    layer = Path(results["features"]["folder"], f"layer-{entry['layer']}")

    def load(tracks: list[dict[str, Any]]) -> Segments:
        values = [load_file(layer / f"{track['id']}.safetensors")["features"] for track in tracks]
        return Segments.of(values, [entry["classes"].index(track["label"]) for track in tracks])

    settings = entry["head_settings"] | entry["head_options"] | {"head": entry["head"]}
    torch.manual_seed(seed)
    figures: dict[str, list[float]] = {"segment": [], "sum": []}
    for fold in entry["folds"]:
        lists = json.loads((run / fold["folder"] / "fold.json").read_text(encoding="utf-8"))
        test, classes = load(lists["test"]), len(entry["classes"])
        head: nn.Module
        if retest:
            head = HEADS[entry["head"]](test.values.shape[1], classes)
            head.load_state_dict(load_file(run / fold["folder"] / "head.safetensors"))
        else:
            head = fit(load(lists["train"]), load(lists["validation"]), classes, settings)
        with torch.no_grad():
            as_published = settings.get("test_in_training_mode") and not retest
            logits = head.train()(test.values) if as_published else predict_logits(head, test)
        probabilities = logits.softmax(1)
        figures["segment"].append(float((probabilities.argmax(1) == test.labels).double().mean()))
        tracks = zip(
            probabilities.split_with_sizes(test.counts),
            test.labels.split_with_sizes(test.counts),
            strict=True,
        )
        figures["sum"].append(
            statistics.mean(int(votes.sum(0).argmax() == labels[0]) for votes, labels in tracks)
        )
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--retest", action="store_true", help="test the run's own heads, in evaluation mode")
    options = parser.parse_args()
    for name, folds in cross_validate(options.run, options.seed, options.retest).items():
        spread = f" ± {100 * statistics.stdev(folds):.1f}" if len(folds) > 1 else ""
        print(f"{name}: {100 * statistics.mean(folds):.1f}{spread}")


if __name__ == "__main__":
    main()
