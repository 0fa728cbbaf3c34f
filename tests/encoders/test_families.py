"""What holds for each family beyond its values: it serves every command, and refuses what it lacks."""

import json
import shutil
import subprocess

import pytest
import soundfile
from safetensors.torch import load_file, save

from helpers import (
    command,
    entries_of,
    features,
    mgc,
    mgc_json,
    read_folds,
    read_json,
    refusal,
    write_json,
    write_tones,
)

FAMILIES = ["whisper", "qwen2-audio", "muq", "mert2", "clap", "maest"]


@pytest.fixture(scope="module")
def tones(tmp_path_factory):
    return write_tones(tmp_path_factory.mktemp("tones"), tracks=3)


@pytest.mark.parametrize("name", FAMILIES)
def test_from_a_sweep_to_a_stream(name, checkpoints, tones, tmp_path):
    flags = ["--model", checkpoints(name), "--layers", "1,final", "--head", "logreg", "--pool", "mean"]
    run = mgc_json("run", tones, *flags, "--out", tmp_path / "run")
    # A sweep goes on from its stored layer.
    sweep = mgc_json(
        "sweep", write_json(tmp_path / "s.json", {}), "--data", tones, *flags, "--out", tmp_path / "s"
    )
    assert [entry["track"] for entry in entries_of(sweep)] == [entry["track"] for entry in entries_of(run)]
    assert entries_of(run)[0]["track"]["sum"]["accuracy"]["mean"] > 0.5  # chance is a third

    mgc("export", tmp_path / "run", "--out", tmp_path / "model.mgc")
    decisions = map(json.loads, mgc("predict", tmp_path / "model.mgc", tones, "--json").stdout.splitlines())
    assert sum(f"/{decision['genre']}/" in decision["file"] for decision in decisions) >= 5  # of 9
    pcm = soundfile.read(tones / "rock/02.wav", dtype="float32")[0].clip(-1, 1) * 32767
    stream = command("predict", tmp_path / "model.mgc", "-", "--rate", 16000, "--json")
    lines = subprocess.check_output(stream, input=5 * pcm.astype("<i2").tobytes()).splitlines()
    assert len(lines) >= 2 and all(
        sum(json.loads(line)["probabilities"].values()) == pytest.approx(1) for line in lines
    )


def test_layers_of_other_widths_and_rates_join(checkpoints, tones, tmp_path):
    mgc("run", tones, "--model", checkpoints("clap"), "--layers", "final+3", "--epochs", 1, "--out", tmp_path)
    assert [features(tmp_path / "features", layer, "pop/01").shape for layer in (3, "final")] == [
        (64, 64),
        (1, 20),
    ]
    fold = read_folds(tmp_path)[0]
    assert fold["test"][0]["segments"] == 64 and (128, 84) in [
        tensor.shape for tensor in fold["head"].values()
    ]
    assert len(mgc("predict", tmp_path, tones / "pop").stdout.splitlines()) == 4


@pytest.mark.parametrize("name", ["whisper", "muq", "mert2"])
def test_blocks_can_be_fine_tuned(name, checkpoints, tones, tmp_path):
    flags = ["--head", "finetune:frames=10", "--layers", 1, "--epochs", 8, "--patience", 8, "--dropout", 0]
    mgc("run", tones, "--model", checkpoints(name), *flags, "--out", tmp_path)
    fold = read_folds(tmp_path)[0]
    assert fold["epochs"][-1]["train_loss"] < fold["epochs"][0]["train_loss"]
    assert any("layers.2." in name for name in fold["head"]) and not any(
        "running" in name for name in fold["head"]
    )


@pytest.mark.parametrize(
    ("name", "file", "keys", "value"),
    [
        ("whisper", "config", ["activation_function"], "relu"),
        ("whisper", "preprocessor_config", ["dither"], 1e-5),
        ("whisper", "preprocessor_config", ["chunk_length"], 10),
        ("qwen2-audio", "config", ["audio_config", "activation_function"], "silu"),
        ("muq", "config", ["label_rate"], 50),
        ("muq", "config", ["w2v2_config", "position_embeddings_type"], "relative"),
        ("mert2", "config", ["win_length"], 1024),
        ("mert2", "config", ["subsampling_depths"], [1]),
        ("clap", "config", ["audio_config", "enable_fusion"], True),
        ("clap", "config", ["audio_config", "window_size"], 7),
        ("clap", "preprocessor_config", ["padding"], "pad"),
        ("maest", "preprocessor_config", ["log_compression"], "log"),
    ],
)
def test_an_option_that_mgc_lacks_is_refused_by_name(name, file, keys, value, checkpoints, tones, tmp_path):
    path = shutil.copytree(checkpoints(name), tmp_path / "model") / f"{file}.json"
    config = read_json(path)
    (config[keys[0]] if len(keys) > 1 else config)[keys[-1]] = value
    message = refusal("extract", tones, "--model", write_json(path, config).parent, "--out", tmp_path / "out")
    assert keys[-1] in message and str(path) in message


def test_only_the_shards_of_the_tower_are_fetched(checkpoints, empty_hub, tones, tmp_path):
    folder = checkpoints("qwen2-audio")
    state = load_file(folder / "model.safetensors")
    shard_of = {
        name: "tower.safetensors" if "audio_tower" in name else "language.safetensors" for name in state
    }
    files = {file.name: file.read_bytes() for file in folder.glob("*config.json")}
    for shard in ("tower.safetensors", "language.safetensors"):
        files[shard] = save({name: tensor for name, tensor in state.items() if shard_of[name] == shard})
    files["model.safetensors.index.json"] = json.dumps({"weight_map": shard_of}).encode()
    empty_hub.publish("Qwen/Qwen2-Audio-7B", files)
    for store, model in {"hub": "qwen2-audio", "whole": folder}.items():
        mgc("extract", tones, "--model", model, "--out", tmp_path / store)
    assert (
        features(tmp_path / "hub", "final", "pop/01") == features(tmp_path / "whole", "final", "pop/01")
    ).all()
    assert not [path for _, _, path, _ in empty_hub.requests if "language" in path]


def test_info_gives_each_licence():
    assert {"name": "muq", "hub_id": "OpenMuQ/MuQ-large-msd-iter", "licence": "CC-BY-NC-4.0"} in mgc_json(
        "info"
    )["models"]
    assert "CC-BY-NC-SA-4.0, no commercial use" in mgc("info").stdout
