"""The contract for encoders of one's own, with the example of docs/models.md."""

import json
import re
import subprocess
import sys

import pytest
import torch

import export_torchscript
from helpers import ROOT, features, mgc, refusal, write_audio
from reference import distance

CONTRACT = {
    "format": 1,
    "sample_rate": 16000,
    "normalize": False,
    "frame_length": 4,
    "frame_hop": 4,
    "width": 4,
}


class Frames(torch.nn.Module):
    def forward(self, batch):
        frames = batch.unfold(1, 4, 4)
        return frames, frames.mm(frames)  # the second would fail, if it were computed


def save(module, path, contract):
    extra = {"mgc.json": json.dumps(contract)} if contract else {}
    torch.jit.save(torch.jit.script(module), path, _extra_files=extra)
    return path


def test_the_documented_example(tmp_path):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/models.md").read_text(), re.DOTALL)[1]
    (tmp_path / "example.py").write_text(example)
    subprocess.run([sys.executable, "example.py"], cwd=tmp_path, check=True)
    wave = torch.from_numpy(write_audio(tmp_path / "data/a/x.wav", 23_456))
    mgc("extract", tmp_path / "data", "--model", tmp_path / "mine.pt", "--out", tmp_path / "out")
    expected = torch.jit.load(tmp_path / "mine.pt")(wave[None])[-1][0]
    assert distance(features(tmp_path / "out", "final", "a/x"), expected.detach()) < 1e-5


def test_layers_that_are_not_wanted_are_not_computed(tmp_path):
    wave = write_audio(tmp_path / "data/a/x.wav", 400)
    model = save(Frames(), tmp_path / "m.pt", CONTRACT | {"layers": [0, "final"]})
    arguments = ["extract", tmp_path / "data", "--model", model, "--out", tmp_path / "out", "--layers"]
    mgc(*arguments, 0)
    assert (features(tmp_path / "out", 0, "a/x") == wave.reshape(-1, 4)).all()
    assert "m.pt failed on an input of shape [1, 400]" in mgc(*arguments, "final", code=3).stderr


@pytest.mark.parametrize(
    ("contract", "words"),
    [
        (None, "holds no mgc.json"),
        (CONTRACT, "lacks layers"),
        (CONTRACT | {"layers": [0]}, "returns 2 outputs"),
        (CONTRACT | {"layers": [0, 1], "width": 5}, "it must be [1, segments, 5]"),
        (CONTRACT | {"layers": [0, 1], "format": 2}, "has format 2"),
    ],
)
def test_a_broken_contract(contract, words, data, tmp_path):
    model = save(Frames(), tmp_path / "m.pt", contract)
    assert words in refusal("extract", data, "--model", model, "--layers", 0, "--out", tmp_path / "out")


def test_a_file_that_is_not_torchscript(data, tmp_path):
    (tmp_path / "m.pt").write_text("hello" * 100)
    assert "not a TorchScript file" in refusal(
        "extract", data, "--model", tmp_path / "m.pt", "--out", tmp_path / "out"
    )


def test_the_export_refuses_a_checkpoint_with_missing_tensors(model, tmp_path, capsys):
    config = json.loads((model / "config.json").read_text())
    (model / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 4}))
    assert export_torchscript.main([str(model), "--out", str(tmp_path / "m.pt")]) == 2
    assert "lacks the tensors encoder.layers.3" in capsys.readouterr().err
    assert not (tmp_path / "m.pt").exists()
