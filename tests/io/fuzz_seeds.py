"""Writes the valid files that scripts/fuzz.sh starts from."""

import sys
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

checkpoint, safetensors, csv = (Path(sys.argv[1], name) for name in ("checkpoint", "safetensors", "csv"))
for folder in (checkpoint, safetensors, csv):
    folder.mkdir(parents=True, exist_ok=True)

state = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2)).state_dict()
state["view"] = state["0.weight"].t()[1:]
state["half"] = torch.nn.Parameter(torch.ones(2, dtype=torch.half))
for protocol in (2, 4):
    for zipped in (True, False):
        path = checkpoint / f"{protocol}-{zipped}"
        torch.save(state, path, pickle_protocol=protocol, _use_new_zipfile_serialization=zipped)

tensors = {"a": torch.ones(2, 3), "b": torch.ones(2).bfloat16(), "c": torch.tensor(3), "d": torch.ones(0)}
save_file(tensors, safetensors / "tensors", {"key": "value"})
np.save(safetensors / "rows", np.ones((2, 3), "f4"))
np.save(safetensors / "columns", np.ones((2, 3), "f8", order="F"))

(csv / "manifest").write_text('\ufeffTitle\r\nPath;Label;group\r\n"a ""b"";.wav";rock;\'=x\r\n;;\r\n')
(csv / "segments").write_text('track,label,fold,a,b\nx,a,1,0.25,0.75\n"y\nz",B,2,"0,5",5e-1\n')
