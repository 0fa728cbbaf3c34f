import json

import numpy as np
import pytest
import soundfile
import torch
from transformers import ASTFeatureExtractor

from helpers import features, mgc, write_audio
from reference import distance


class Patches(torch.nn.Module):
    """With patches of one value, the tokens are the filter bank itself."""

    def forward(self, batch):
        return batch.transpose(1, 2).reshape(1, -1, 1)


def check_filter_bank(data, tmp_path):
    preprocessor = ASTFeatureExtractor()
    contract = {"format": 1, "layers": ["final"], "width": 1, "sample_rate": 16000, "normalize": True}
    contract |= {"input": "fbank", "mel_bins": 128, "window_frames": 1024, "special_tokens": 0}
    contract |= {"mean": preprocessor.mean, "std": preprocessor.std}
    contract |= {"patch_size": 1, "time_stride": 1, "frequency_stride": 1}
    torch.jit.save(torch.jit.script(Patches()), tmp_path / "m.pt", {"mgc.json": json.dumps(contract)})
    mgc("extract", data, "--model", tmp_path / "m.pt", "--ast-first-window", "--out", tmp_path / "out")
    files = list(data.rglob("*.wav"))
    assert files
    for path in files:
        expected = preprocessor(soundfile.read(path, dtype="float32")[0], sampling_rate=16000).input_values[0]
        stored = features(tmp_path / "out", "final", path.relative_to(data).with_suffix(""))
        assert distance(stored.reshape(128, 1024).T, expected) < 1e-5, path.name


@pytest.mark.parametrize("wave", [50_000, np.zeros(20_000, np.float32)], ids=["sound", "silence"])
def test_matches_transformers(wave, tmp_path):
    write_audio(tmp_path / "data/a/x.wav", wave)
    check_filter_bank(tmp_path / "data", tmp_path)


def test_matches_transformers_on_real_music(real_data, tmp_path):
    mgc("resample", real_data / "gtzan-original", "--out", tmp_path / "data")
    check_filter_bank(tmp_path / "data", tmp_path)
