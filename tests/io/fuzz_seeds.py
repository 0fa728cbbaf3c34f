"""Writes the valid files that scripts/fuzz.sh starts from."""

import sys
from pathlib import Path

import numpy as np
import soundfile
import torch
from safetensors.torch import save_file

names = ("checkpoint", "safetensors", "lists", "table", "audio")
checkpoint, safetensors, lists, table, audio = folders = [Path(sys.argv[1], name) for name in names]
for folder in folders:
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

(lists / "manifest").write_text('\ufeffTitle\r\nPath;Label;group\r\n"a ""b"";.wav";rock;\'=x\r\n;;\r\n')
(lists / "segments").write_text('track,label,fold,a,b\nx,a,1,0.25,0.75\n"y\nz",B,2,"0,5",5e-1\n')
(lists / "groups").write_text("track,group,fold\nw,Río,1\nx.wav,?,2.0\nb\\\\y,RÍO,1\nZ,Unknown,2\n")
(lists / "index").write_text("# Sturm's form\nw.wav ::: A ::: One\ny.wav ::: B; C ::: Two\n")
(lists / "map").write_text("from,to\na,rock\nb,\n")
tracks = ["rock/A/CD1/x_1", "rock/B/x_pitch+2", "train/rock/aug_y", "pop/blues.00001.3", "pop/z (1)", "pop/z"]
artists = ["A feat. B", "The B", "A & C", "Various", "É;C", "?"]
rows = [f"{track}.wav,{track.split('/')[-2]},{artist}" for track, artist in zip(tracks, artists, strict=True)]
(lists / "library").write_text("\n".join(["filename,genre,artist", *rows]))
rows = [
    f"{row},{tracks[row % 6]}{row // 6},{artists[row % 6]},{'ab'[row % 2]},{row % 2},{row * 0.37 % 1:.2f}"
    ",yes,C,661500"
    for row in range(14)
]
(table / "wide").write_text("\n".join([",filename,artist,genre,a,x,explicit,key,n", *rows]))
(table / "narrow").write_text('Title\nid;label;x\n1;a|b;"0,5"\n1;b;45%\n2;a;?\n3;b;−2\n4;a;1\n')

wave = np.sin(np.arange(900) / 5)[:, None] * [0.5, 0.2]
for kind in ("WAV", "AIFF", "AU", "W64", "RF64", "FLAC", "OGG", "MP3"):
    soundfile.write(audio / kind, wave, 8000, format=kind)
    tagged = b"ID3\3\0\0\0\0\0\2\0\0" + (audio / kind).read_bytes() + b"TAG" + bytes(125)
    (audio / f"tagged-{kind}").write_bytes(tagged)
