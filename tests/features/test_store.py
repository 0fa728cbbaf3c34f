import json
import os
import resource
import signal
import subprocess
import time

import numpy as np
import pytest
import torch

from helpers import (
    command,
    contents,
    edit_json,
    features,
    mgc,
    mgc_json,
    peak_bytes,
    read_json,
    refusal,
    write_audio,
    write_genres,
)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def extract(data, model, store):
    return lambda *flags: mgc_json("extract", data, "--model", model, "--out", store, *flags)


def rewrite_unnoticed(path, write):
    """Changes a file and keeps its size and time, so that only its content can give it away."""
    status = path.stat()
    write()
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert path.stat().st_size == status.st_size


def test_a_second_run_computes_nothing(extract, store):
    assert extract()["computed"] == 6
    stamps = {path: path.stat().st_mtime_ns for path in store.rglob("*.safetensors")}
    again = extract()
    assert (again["computed"], again["reused"]) == (0, 6)
    assert stamps == {path: path.stat().st_mtime_ns for path in store.rglob("*.safetensors")}


def test_changed_audio_is_never_served(extract, data, store):
    extract("--layers", "1,2")
    before = features(store, 2, "jazz/jazz0")
    rewrite_unnoticed(data / "jazz/jazz0.wav", lambda: write_audio(data / "jazz/jazz0.wav", seed=99))
    result = extract("--layers", 2)
    assert (result["computed"], result["layers"]) == (1, ["2"])  # layer 1 is stale, so no longer offered
    assert not np.allclose(features(store, 2, "jazz/jazz0"), before)


def test_changed_weights_or_settings_are_never_served(extract, model):
    extract()
    weights = model / "model.safetensors"
    rewrite_unnoticed(weights, lambda: weights.write_bytes(weights.read_bytes()[:-4] + bytes(4)))
    assert extract()["computed"] == 6
    edit_json(model / "preprocessor_config.json", do_normalize=False)
    assert extract()["computed"] == 6
    edit_json(model / "config.json", layer_norm_eps=0.1)
    assert extract()["computed"] == 6
    assert extract("--window", 0.2)["computed"] == 6


def test_another_model_does_not_destroy_the_first_ones_features(extract, checkpoints, store):
    extract()
    first = contents(store / "layer-final")
    assert extract("--model", checkpoints("wavlm-layer-pre"))["computed"] == 6
    assert not set(contents(store / "layer-final").values()) & set(first.values())
    assert extract()["computed"] == 0
    assert contents(store / "layer-final") == first


def test_damaged_files_are_refused_by_train_and_mended_by_extract(extract, store, tmp_path):
    extract()
    before = contents(store)
    os.truncate(store / "layer-final/jazz/jazz0.safetensors", 500)
    (store / "layer-final/jazz/jazz1.safetensors").write_bytes(before["layer-final/rock/rock1.safetensors"])
    assert "jazz0.safetensors is missing, damaged" in refusal("train", store, "--out", tmp_path / "run")
    assert extract()["computed"] == 2
    assert contents(store) == before


@pytest.mark.parametrize("name", ["wav2vec2-group-post", "wavlm-group-post", "wavlm-layer-pre"])
def test_going_on_from_a_stored_layer_gives_the_bits_of_one_pass(name, checkpoints, tmp_path):
    data = write_genres(tmp_path / "data", tracks=1, samples=70_000)
    arguments = ["extract", data, "--model", checkpoints(name), "--window", 2, "--layers"]
    mgc(*arguments, "0,2,3,final", "--out", tmp_path / "whole")
    mgc(*arguments, 0, "--out", tmp_path / "steps")
    for layers, start in [("2", 0), ("3", 2), ("final", 3)]:
        assert f"stored layer {start}" in mgc(*arguments, layers, "--out", tmp_path / "steps").stderr
    assert contents(tmp_path / "steps") == contents(tmp_path / "whole")


def test_a_tracks_features_do_not_depend_on_its_neighbours(extract, data, model, store, tmp_path):
    for index, samples in enumerate([500, 90_000, 17_000]):
        write_audio(data / f"jazz/other{index}.wav", samples)
    extract()
    (data / "one.csv").write_text("path,label\njazz/other2.wav,jazz\n")
    mgc("extract", data / "one.csv", "--model", model, "--out", tmp_path / "alone")
    assert contents(tmp_path / "alone").items() <= contents(store).items()


def test_killed_and_run_again(model, store, tmp_path):
    data = write_genres(tmp_path / "many", tracks=30, samples=200_000)
    arguments = ["extract", data, "--model", model, "--layers", "1,final", "--out"]
    mgc(*arguments, tmp_path / "whole")
    for enough in (1, 30):
        process = subprocess.Popen(command(*arguments, store, "--threads", 1), stderr=subprocess.DEVNULL)
        while process.poll() is None and len(list(store.rglob("*.safetensors"))) < enough:
            time.sleep(0.002)
        process.kill()
        assert process.wait() == -signal.SIGKILL
        assert contents(store).items() <= contents(tmp_path / "whole").items()
    assert "was interrupted" in refusal("train", store, "--out", tmp_path / "run")
    result = mgc_json(*arguments, store)
    assert result["computed"] > 0 and result["reused"] > 0
    assert contents(store) == contents(tmp_path / "whole")
    assert not list(store.rglob("*.part"))


def test_several_processes_share_a_store(data, model, store):
    arguments = ["extract", data, "--model", model, "--out", store, "--layers"]
    processes = [
        subprocess.Popen(command(*arguments, layers), stderr=subprocess.DEVNULL)
        for layers in ["1", "1,3", "2"]
    ]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert read_json(store / "manifest.json")["layers"] == ["1", "2", "3"]


def test_a_failed_write_is_clear_and_loses_nothing(extract, data, model, store):
    extract()
    before = contents(store)
    write_audio(data / "rock/long.wav", 200_000)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    log = mgc("extract", data, "--model", model, "--out", store, code=3, preexec_fn=limit).stderr
    assert "cannot write" in log and "long.safetensors" in log
    assert contents(store) == before and not list(store.rglob("*.part"))
    assert extract()["computed"] == 1


def test_features_that_cannot_fit_are_refused_with_their_size(data, store, tmp_path):
    contract = {"format": 1, "sample_rate": 16000, "normalize": False, "frame_length": 1, "frame_hop": 1}
    contract |= {"width": 65536, "layers": list(range(10_000))}
    torch.jit.save(
        torch.jit.script(torch.nn.Identity()), tmp_path / "wide.pt", {"mgc.json": json.dumps(contract)}
    )
    message = refusal("extract", data, "--model", tmp_path / "wide.pt", "--layers", "0-9999", "--out", store)
    assert "the features would take 62914.6 GB" in message
    assert not list(store.glob("layer-*"))


def test_memory_does_not_grow_with_the_length_of_a_track(model, tmp_path):
    peaks = []
    for minutes in (1, 30):
        write_audio(
            tmp_path / f"{minutes}/a/x.wav", np.resize(np.sin(np.arange(9999)), minutes * 60 * 22050), 22050
        )
        peaks.append(
            peak_bytes(
                "extract", tmp_path / f"{minutes}", "--model", model, "--layers", 0, "--out", tmp_path / "out"
            )
        )
    assert len(features(tmp_path / "out", 0, "a/x")) == 30 * 60 * 50 - 1
    assert peaks[1] < peaks[0] + 60e6  # the long track's samples alone are 115 MB


def test_a_foreign_or_newer_manifest_is_left_alone(extract, data, model, store):
    extract()
    edit_json(store / "manifest.json", format=99)
    assert "has format 99" in refusal("extract", data, "--model", model, "--out", store)
    assert read_json(store / "manifest.json")["format"] == 99
