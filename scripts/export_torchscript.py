#!/usr/bin/env python3
"""Exports an encoder of transformers, MuQ or MERT-v2 as a TorchScript file for `mgc --model FILE.pt`."""

import argparse
import csv
import json
import os
import sys
import warnings
from pathlib import Path
from typing import Any

try:
    import torch

    from families import open_reference
    from reference import Reference, States, distance
except ImportError as missing:
    sys.exit(f"error: {missing}. Install what the export needs: pip install 'torch<2.16' transformers")


class Exported(torch.nn.Module):
    def __init__(self, reference: Reference) -> None:
        super().__init__()
        self.reference = reference

    def forward(self, batch: torch.Tensor) -> States:
        return self.reference.exported(batch)


def describe(reference: Reference, states: States) -> dict[str, Any]:
    """The contract's mgc.json; docs/models.md explains it."""
    widths = [state.shape[2] for state in states]
    width = widths if len(set(widths)) > 1 else widths[0]
    facts = {"format": 1, "layers": reference.layer_names, "width": width, "sample_rate": reference.rate}
    return facts | {"depth": len(reference.blocks)} | reference.contract()


def follow_input_device(graph: Any) -> None:
    """Replaces each device that tracing wrote into the graph by the device of the input."""
    torch._C._jit_pass_inline(graph)
    device = graph.create("prim::device", [list(graph.inputs())[1]])
    device.output().setType(torch._C.DeviceObjType.get())
    graph.prependNode(device)
    for node in graph.findAllNodes("prim::Constant"):
        if node.output().type().kind() == "DeviceObjType":
            node.output().replaceAllUsesWith(device.output())
            node.destroy()


def export(reference: Reference, out: Path) -> None:
    def noise(seconds: float) -> torch.Tensor:
        count = int(seconds * reference.rate)
        return reference.for_export(
            0.1 * torch.randn(count, generator=torch.Generator().manual_seed(0)).numpy()
        )

    reference.contract()  # which refuses a model whose front end is unknown
    with torch.no_grad(), warnings.catch_warnings():
        # The tracer warns of every Python condition. The check below is what shows that none of
        # them fixed the length.
        warnings.simplefilter("ignore")
        traced: Any = torch.jit.trace(Exported(reference), noise(1), check_trace=False)
        follow_input_device(traced.graph)
        out.parent.mkdir(parents=True, exist_ok=True)
        unfinished = out.with_name(f".{out.name}.{os.getpid()}.part")
        try:
            other = noise(2.3)
            expected = reference.exported(other)
            # Through a file object, so that the temporary name does not end up in the archive.
            with unfinished.open("wb") as file:
                torch.jit.save(
                    traced, file, _extra_files={"mgc.json": json.dumps(describe(reference, expected))}
                )
            saved = torch.jit.load(unfinished)
            worst = max(map(distance, saved(other), expected))
            if not worst < 1e-4:
                raise ValueError(f"the traced graph is {worst:.1e} from the model at another length")
            unfinished.replace(out)
        finally:
            unfinished.unlink(missing_ok=True)


def resolve(model: str) -> tuple[str, str]:
    """The folder or hub id, and the revision, that a model's name stands for."""
    if Path(model, "config.json").exists():
        return model, "main"
    name, _, revision = model.partition("@")
    with (Path(__file__).resolve().parents[1] / "configs/models.csv").open(encoding="utf-8") as table:
        hub_ids = {row["name"]: row["hub_id"] for row in csv.DictReader(table)}
    return hub_ids.get(name.lower(), name), revision or "main"


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a short name, a hub id or a checkpoint folder")
    parser.add_argument("--out", required=True, type=Path, metavar="FILE.pt")
    options = parser.parse_args(arguments)
    try:
        if not hasattr(torch.jit, "trace"):
            raise ValueError(f"PyTorch {torch.__version__} cannot write TorchScript. Install 'torch<2.16'")
        source, revision = resolve(options.model)
        export(open_reference(source, revision=revision), options.out)
    except (OSError, ValueError, KeyError) as error:
        print(f"error: cannot export {options.model}: {error}", file=sys.stderr)
        return 2
    print(options.out)
    return 0


if __name__ == "__main__":
    sys.exit(main())
