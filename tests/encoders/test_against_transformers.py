"""Every layer of every family, through both back ends."""

import functools
import shutil

import numpy as np
import pytest
import soundfile
import torch

import export_torchscript
from helpers import LARGE_STYLE, VARIANTS, features, mgc, read_json, write_audio
from reference import AST, Reference, distance, write_random_checkpoint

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


def expected_layers(reference, samples):
    """What mgc should store for a track that is one window long, or for AST any track."""
    if reference.model_type != AST:
        return [state[0] for state in reference(reference.prepare(samples))]
    windows = []
    for start in range(0, len(samples) - 399, 163_840):
        window = samples[start : start + 164_080]
        heard = torch.arange(101) * 10 < (len(window) - 400) // 160 + 1
        kept = torch.cat([torch.tensor([True, True]), heard.repeat(12)])
        windows.append([state[0, kept] for state in reference(reference.prepare(window))])
    return [torch.cat(parts) for parts in zip(*windows, strict=True)]


def check_model(source, runs, data, out, bound=BOUND):
    """`runs` lists pairs of a model argument and the environment to run it in."""
    for index, (model, env) in enumerate(runs):
        mgc("extract", data, "--model", model, "--layers", "all", "--out", out / str(index), env=env)
    reference = Reference(source)
    assert read_json(out / "0/manifest.json")["layers"] == reference.layer_names
    files = sorted(data.rglob("*.wav"))
    assert files
    worst = 0
    for path in files:
        states = expected_layers(reference, soundfile.read(path, dtype="float32")[0])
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
    rate = VARIANTS[name][2].get("sampling_rate", 16000)
    for samples in (400, 1039, rate + 77, 164_239, 30 * rate):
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
    # Nothing but plain numbers may be frozen in as a tensor.
    assert all(
        node.t("value").dim() == 0 for node in constants if node.output().type().kind() == "TensorType"
    )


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
    expected = np.concatenate([expected_layers(reference, window)[-1] for window in windows])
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


LARGE = {"hidden_size": 1024, "num_attention_heads": 16, "intermediate_size": 4096, "num_hidden_layers": 24}
PLAIN, MUSIC = {"do_normalize": False}, {"sampling_rate": 24000}
FULL_SIZE = {
    "ast": (AST, {}, {}),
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
    data = real_tracks(real_data, tmp_path / "data", FULL_SIZE[name][2].get("sampling_rate", 16000), ["jazz"])
    assert export_torchscript.main([str(folder), "--out", str(folder / "model.pt")]) == 0
    check_model(folder, [(folder, {}), (folder / "model.pt", {})], data, tmp_path, bound=1e-4)
    shutil.rmtree(tmp_path)
