import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

import mgc
from helpers import features, sound, write_audio
from helpers import mgc as program


@pytest.mark.parametrize("precision", ["exact", "fast"])
def test_files_arrays_and_tensors_give_the_programs_values(precision, model, tmp_path):
    stereo = (np.stack([sound(30_000, seed) for seed in (1, 2)], 1) * 20_000).astype(np.int16)
    song = tmp_path / "data/rock/song.wav"
    write_audio(song, stereo, 22050, subtype="PCM_16")
    write_audio(tmp_path / "data/jazz/other.wav")
    flags = ["--model", model, "--layers", "2,final", "--precision", precision, "--window", 0.5]
    program("extract", tmp_path / "data", *flags, "--out", tmp_path / "store")
    program("embed", tmp_path / "data", *flags, "--pool", "meanstd", "--out", tmp_path / "rows.npy")
    settings = {"model": model, "layers": [2, "final"], "precision": precision, "window": 0.5}
    rows, floats = np.load(tmp_path / "rows.npy"), stereo / 32768
    for audio in [
        (song,),
        (stereo, 22050),
        (floats.T, 22050.0),
        (torch.tensor(floats.T, requires_grad=True), 22050),
    ]:
        layers = mgc.embed(*audio, **settings)
        assert list(layers) == ["2", "final"]
        for layer, frames in layers.items():
            np.testing.assert_array_equal(frames, features(tmp_path / "store", layer, "rock/song"))
        np.testing.assert_array_equal(
            np.hstack([*mgc.embed(*audio, **settings, pool="meanstd").values()]), rows[1]
        )
    both = mgc.embed([tmp_path / "data/jazz/other.wav", song], **settings, pool="meanstd")
    np.testing.assert_array_equal(np.hstack([*both.values()]), rows)


@pytest.mark.parametrize(
    ("audio", "kind", "message"),
    [
        ((sound(4000),), TypeError, "needs its sample_rate"),
        ((sound(4000), 16000.5), TypeError, "whole number"),
        ((sound(4000), 0), mgc.InputError, "sample rate of 0 Hz"),
        ((sound(4000).tolist(), 16000), TypeError, "one array"),
        ((sound(4000).astype(complex), 16000), TypeError, "complex128"),
        ((sound(4000).reshape(40, 100), 16000), mgc.InputError, r"shape \[40, 100\]"),
        ((sound(4000).reshape(1, 1, -1), 16000), mgc.InputError, "shape"),
        ((np.zeros(()), 16000), mgc.InputError, "shape"),
        ((np.zeros(0), 16000), mgc.InputError, "is empty"),
        ((np.zeros((0, 9)), 16000), mgc.InputError, "is empty"),
        ((sound(100), 16000), mgc.InputError, "400"),
        ((sound(4000) * np.nan, 16000), mgc.InputError, "not finite"),
        ((sound(4000) * 32768, 16000), mgc.InputError, "full scale is 1"),
        ((None,), TypeError, "NoneType"),
        (("absent.wav",), mgc.InputError, "absent.wav"),
        (("absent.wav", 16000), TypeError, "its own sample rate"),
    ],
)
def test_wrong_audio_raises(audio, kind, message, checkpoints):
    with pytest.raises(kind, match=message):
        mgc.embed(*audio, model=checkpoints("wav2vec2-group-post"))


def test_a_model_stays_loaded_until_its_files_change(model, checkpoints, caplog):
    caplog.set_level("INFO", "mgc")
    first, again = (mgc.embed(sound(4000), 16000, model=model)["final"] for _ in range(2))
    assert caplog.text.count("device: ") == 1 and np.array_equal(first, again)
    shutil.copytree(checkpoints("hubert-layer-pre"), model, dirs_exist_ok=True)
    assert not np.allclose(mgc.embed(sound(4000), 16000, model=model)["final"], first)


def growth_over_a_thousand_calls(model):
    def resident_after(calls):
        for call in range(calls):
            mgc.embed(wave[: 8000 + 7 * call], 22050, model=model, layers="all")
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096

    wave = sound(16_000)
    before = resident_after(1000)
    return resident_after(1000) - before


def test_memory_is_flat_over_a_thousand_calls(model):
    # In a process of its own, whose memory holds nothing of other tests.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        assert (
            process.submit(growth_over_a_thousand_calls, model).result() < 5e6
        )  # the results alone are 25 MB
