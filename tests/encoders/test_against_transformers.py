"""Every layer of every family, through both back ends."""

import functools
import shutil

import numpy as np
import pytest
import soundfile
import torch

import export_torchscript
from families import LARGER_CLAP, MAEST, MUQ, open_reference, write_random_checkpoint
from helpers import (
    LARGE_STYLE,
    SMALL,
    SPEECH,
    TINY_DECODER,
    TINY_TEXT,
    VARIANTS,
    features,
    mgc,
    rate_of,
    read_json,
    write_audio,
)
from reference import AST, Reference, distance

# Far inside the promised 1e-4, so that a fault as slight as a wrong epsilon shows.
BOUND = 2e-5


@pytest.fixture(scope="session")
def exports(checkpoints):
    @functools.cache
    def export(name):
        path = checkpoints(name).with_suffix(".pt")
        assert export_torchscript.main([str(checkpoints(name)), "--out", str(path)]) == 0
        return path

    return export


def check_model(source, runs, data, out, bound=BOUND):
    """`runs` lists pairs of a model argument and the environment to run it in."""
    for index, (model, env) in enumerate(runs):
        mgc("extract", data, "--model", model, "--layers", "all", "--out", out / str(index), env=env)
    reference = open_reference(source)
    assert read_json(out / "0/manifest.json")["layers"] == reference.layer_names
    files = sorted(data.rglob("*.wav"))
    assert files
    worst = 0
    for path in files:
        states = reference.segments(soundfile.read(path, dtype="float32")[0])
        for layer, expected in zip(reference.layer_names, states, strict=True):
            for index, run in enumerate(runs):
                gap = distance(
                    features(out / str(index), layer, path.relative_to(data).with_suffix("")), expected
                )
                assert gap < bound, (path.name, layer, run)
                worst = max(worst, gap)
    print(f"worst distance: {worst:.1e}")


@pytest.mark.parametrize("name", VARIANTS)
def test_small_random_checkpoints(name, checkpoints, exports, tmp_path):
    rate, facts = rate_of(name), open_reference(checkpoints(name)).contract()
    for samples in (
        facts.get("least_samples", facts.get("frame_length", 400)),
        1439,
        rate + 77,
        164_239,
        30 * rate,
    ):
        write_audio(tmp_path / f"data/a/{samples}.wav", samples, rate, seed=samples)
    folder = checkpoints(name)
    runs = [(folder, {}), (folder, {"MGC_KERNELS": "libtorch"}), (exports(name), {})]
    check_model(folder, runs, tmp_path / "data", tmp_path)


@pytest.mark.parametrize("name", VARIANTS)
def test_exports_hold_no_device(name, exports):
    graph = torch.jit.load(exports(name)).inlined_graph
    constants = graph.findAllNodes("prim::Constant")
    assert constants
    assert not [node for node in constants if node.output().type().kind() == "DeviceObjType"]

    def is_moved(node):
        users = [use.user for use in node.output().uses()]
        return all(
            user.kind() == "aten::to"
            or (user.kind() in ("aten::lift_fresh", "aten::detach") and is_moved(user))
            for user in users
        )

    # A tensor that is frozen in must be a plain number, or be moved to the input's device.
    tensors = [node for node in constants if node.output().type().kind() == "TensorType"]
    assert all(node.t("value").dim() == 0 or is_moved(node) for node in tensors)


@pytest.mark.parametrize(
    "build",
    [
        ("data2vec-audio", SPEECH, {}),
        ("wav2vec2-bert", SMALL | {"output_hidden_size": 48}, {}),
        ("unispeech-sat", SPEECH, {}),
    ],
    ids=lambda build: build[0],
)
def test_other_encoders_of_transformers_export(build, tmp_path):
    folder = write_random_checkpoint(tmp_path / "model", *build)
    assert export_torchscript.main([str(folder), "--out", str(tmp_path / "model.pt")]) == 0
    for samples in (2000, 50_321):
        write_audio(tmp_path / f"data/a/{samples}.wav", samples)
    check_model(folder, [(tmp_path / "model.pt", {})], tmp_path / "data", tmp_path)


@pytest.mark.parametrize("name", ["whisper", "qwen2-audio", "clap", "maest"])
@pytest.mark.parametrize("seconds", [30.005, 65])
def test_a_model_with_a_longest_window_hears_one_after_another(name, seconds, checkpoints, exports, tmp_path):
    write_audio(tmp_path / "data/a/long.wav", int(seconds * rate_of(name)), rate_of(name))
    check_model(
        checkpoints(name), [(checkpoints(name), {}), (exports(name), {})], tmp_path / "data", tmp_path
    )
    if name == "whisper":  # 50 frames a second, and none for a rest of 5 ms
        assert len(features(tmp_path / "0", "final", "a/long")) == 50 * int(seconds)


def test_published_ast_protocol_keeps_all_tokens_of_the_first_window(checkpoints, exports, tmp_path):
    waves = {count: write_audio(tmp_path / f"data/a/{count}.wav", count) for count in (30_000, 480_000)}
    reference = Reference(checkpoints("ast"))
    for model in (checkpoints("ast"), exports("ast")):
        mgc("extract", tmp_path / "data", "--model", model, "--ast-first-window", "--out", tmp_path / "out")
        for count, wave in waves.items():
            stored = features(tmp_path / "out", "final", f"a/{count}")
            assert len(stored) == 1214
            assert distance(stored, reference(reference.prepare(wave))[-1][0]) < BOUND


def test_long_audio_is_the_model_on_even_windows(model, tmp_path):
    # 100 samples over two windows, which would leave a last one too short for a frame.
    wave = write_audio(tmp_path / "data/a/long.wav", 64_100 + 320)
    mgc("extract", tmp_path / "data", "--model", model, "--window", 2, "--out", tmp_path / "out")
    reference = Reference(model)
    windows = [wave[first * 320 : (first + 66) * 320 + 400] for first in (0, 67, 134)]
    expected = np.concatenate([reference.segments(window)[-1] for window in windows])
    assert len(expected) == (len(wave) - 400) // 320 + 1
    assert distance(features(tmp_path / "out", "final", "a/long"), expected) < BOUND
    assert read_json(tmp_path / "out/manifest.json")["recipe"]["preprocessing"]["window_seconds"] == 2


def real_tracks(real_data, folder, rate, genres):
    mgc("resample", real_data / "gtzan-original", "--rate", rate, "--out", folder)
    for genre in folder.iterdir():
        if genres and genre.name not in genres:
            shutil.rmtree(genre)
    return folder


@pytest.mark.parametrize(
    "genres", [["blues", "metal"], pytest.param(None, marks=pytest.mark.full_size)], ids=["two", "all"]
)
def test_real_wav2vec2_on_real_music(genres, real_data, tmp_path):
    data = real_tracks(real_data, tmp_path / "data", 16000, genres)
    wave = soundfile.read(min(data.rglob("*.wav")), dtype="float32")[0]
    for samples in (400, 16_000, 100_001):
        write_audio(data / f"cut/{samples}.wav", wave[:samples])
    assert export_torchscript.main(["wav2vec2-base-960h", "--out", str(tmp_path / "base.pt")]) == 0
    runs = [("wav2vec2-base-960h", {}), (tmp_path / "base.pt", {})]
    check_model("facebook/wav2vec2-base-960h", runs, data, tmp_path, bound=1e-4)


@pytest.mark.parametrize(
    "size", ["tiny", *(pytest.param(size, marks=pytest.mark.full_size) for size in ("base", "small"))]
)
def test_real_whisper_on_real_music(size, real_data, tmp_path):
    data = real_tracks(real_data, tmp_path / "data", 16000, ["blues", "metal"] if size == "tiny" else None)
    waves = [soundfile.read(path, dtype="float32")[0] for path in sorted(data.rglob("*.wav"))]
    for samples in (400, 16_000, 100_001, 3_000_000):
        write_audio(data / f"cut/{samples}.wav", np.resize(np.concatenate(waves), samples))
    assert export_torchscript.main([f"whisper-{size}", "--out", str(tmp_path / "model.pt")]) == 0
    runs = [(f"whisper-{size}", {}), (tmp_path / "model.pt", {})]
    check_model(f"openai/whisper-{size}", runs, data, tmp_path, bound=1e-4)


LARGE_WHISPER = {
    "d_model": 1280,
    "encoder_attention_heads": 20,
    "encoder_ffn_dim": 5120,
    "encoder_layers": 32,
    "num_mel_bins": 128,
}
LARGE = {"hidden_size": 1024, "num_attention_heads": 16, "intermediate_size": 4096, "num_hidden_layers": 24}
PLAIN, MUSIC = {"do_normalize": False}, {"sampling_rate": 24000}
FULL_SIZE = {
    "ast": (AST, {}, {}),
    "clap": ("clap", *LARGER_CLAP),
    "maest": (AST, *MAEST),
    "mert-v2": ("mert2", {}, {}),
    "muq": ("muq", MUQ, {}),
    "qwen2-audio": (
        "qwen2_audio",
        {"text_config": TINY_TEXT | {"model_type": "qwen2", "num_key_value_heads": 2}},
        {"feature_size": 128},
    ),
    "whisper-large-v3": ("whisper", LARGE_WHISPER | TINY_DECODER, {"feature_size": 128}),
    "distilhubert": ("hubert", {"num_hidden_layers": 2, "feat_proj_layer_norm": False}, PLAIN),
    "hubert-base-ls960": ("hubert", {}, {}),
    "hubert-large-ll60k": ("hubert", LARGE | LARGE_STYLE | {"conv_bias": True}, {}),
    "mert-v1-330m": ("mert_model", LARGE | {"do_stable_layer_norm": True}, MUSIC),
    "mert-v1-95m": ("mert_model", {}, MUSIC),
    "wav2vec2-large-960h": ("wav2vec2", LARGE, {}),
    "wav2vec2-large-960h-lv60-self": ("wav2vec2", LARGE | LARGE_STYLE | {"conv_bias": True}, {}),
    "wavlm-base": ("wavlm", {}, PLAIN),
    "wavlm-large": ("wavlm", LARGE | LARGE_STYLE, {}),
}


@pytest.mark.full_size
@pytest.mark.parametrize("name", FULL_SIZE)
def test_full_size_random_checkpoints_on_real_music(name, real_data, tmp_path):
    folder = write_random_checkpoint(tmp_path / "model", *FULL_SIZE[name])
    data = real_tracks(real_data, tmp_path / "data", open_reference(folder, depth=1).rate, ["jazz"])
    assert export_torchscript.main([str(folder), "--out", str(folder / "model.pt")]) == 0
    check_model(folder, [(folder, {}), (folder / "model.pt", {})], data, tmp_path, bound=1e-4)
    shutil.rmtree(tmp_path)
