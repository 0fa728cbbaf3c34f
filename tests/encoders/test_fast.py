"""--precision fast, against exact."""

import numpy as np
import pytest
import soundfile
import soxr
import torch
from safetensors.torch import load_file, save_file

from helpers import (
    VARIANTS,
    contents,
    entries_of,
    features,
    mgc,
    mgc_json,
    rate_of,
    read_json,
    sound,
    write_audio,
)
from reference import distance, mean_cosine

FAST = ["--precision", "fast"]


def extract(data, model, out, *flags, **options):
    mgc("extract", data, "--model", model, "--layers", "all", "--out", out, *flags, **options)
    return {path.relative_to(out): load_file(path)["features"] for path in out.rglob("*.safetensors")}


def compare(data, model, folder, kernels=("",)):
    """The lowest mean frame cosine of any track at any layer."""
    exact, cosines = extract(data, model, folder / "exact"), []
    for name in kernels:
        fast = extract(data, model, folder / f"fast{name}", *FAST, env={"MGC_KERNELS": name})
        assert fast.keys() == exact.keys() and {tensor.dtype for tensor in fast.values()} == {torch.float16}
        cosines += [mean_cosine(fast[file], exact[file]) for file in exact]
    return min(cosines)


@pytest.mark.parametrize("name", VARIANTS)
def test_every_family_stays_close(name, checkpoints, tmp_path):
    for samples in (1100, 60_000):
        write_audio(tmp_path / f"data/a/{samples}.wav", samples, rate_of(name))
    assert compare(tmp_path / "data", checkpoints(name), tmp_path, ["", "libtorch"]) > 0.998


@pytest.mark.full_size
@pytest.mark.parametrize("name", ["wav2vec2-base-960h", "whisper-tiny", "whisper-base", "whisper-small"])
def test_fifty_tracks_of_gtzan_at_every_layer(name, real_data, tmp_path):
    rows = [f"{path},a\n" for path in sorted((real_data / "gtzan-mp3").rglob("*.mp3"))[7::20]]
    (tmp_path / "list.csv").write_text("path,label\n" + "".join(rows))
    lowest = compare(tmp_path / "list.csv", name, tmp_path)
    print(f"the lowest mean cosine of {len(rows)} tracks: {lowest:.5f}")
    assert lowest >= 0.995


def test_real_weights_on_real_music(real_data, tmp_path):
    for genre in ("classical", "metal"):
        wave, rate = soundfile.read(min((real_data / "gtzan-original" / genre).iterdir()), dtype="float32")
        write_audio(tmp_path / f"data/{genre}/x.wav", wave[: 12 * rate], rate)
    assert compare(tmp_path / "data", "wav2vec2-base-960h", tmp_path, ["", "bfloat16", "libtorch"]) >= 0.995


@pytest.mark.parametrize("name", ["wavlm-wide", "ast", "real"])
def test_silence_clipping_and_a_click_stay_finite(name, checkpoints, request, tmp_path):
    if name == "real":
        request.getfixturevalue("real_data")
    click = np.zeros(40_000, np.float32)
    click[20_000] = 1
    for index, wave in enumerate([0 * click, np.sign(sound(40_000)), click]):
        write_audio(tmp_path / f"data/a/{index}.wav", wave, 22050)
    stored = extract(
        tmp_path / "data",
        "wav2vec2-base-960h" if name == "real" else checkpoints(name),
        tmp_path / "out",
        *FAST,
    )
    assert len(stored) >= 15 and all(tensor.isfinite().all() and tensor.any() for tensor in stored.values())


def test_going_on_from_a_stored_layer_gives_the_bits_of_one_pass(checkpoints, data, tmp_path):
    arguments = ["extract", data, "--model", checkpoints("wavlm-wide"), *FAST, "--layers"]
    mgc(*arguments, "1,final", "--out", tmp_path / "whole")
    mgc(*arguments, 1, "--out", tmp_path / "steps")
    assert "stored layer 1" in mgc(*arguments, "final", "--out", tmp_path / "steps").stderr
    assert contents(tmp_path / "steps") == contents(tmp_path / "whole")


@pytest.mark.parametrize("kernels", ["", "libtorch"])
def test_values_beyond_float16_are_stored_as_float32(kernels, model, data, tmp_path, monkeypatch):
    monkeypatch.setenv("MGC_KERNELS", kernels)
    weights = load_file(model / "model.safetensors")
    weights["encoder.layers.2.final_layer_norm.bias"][5] = 1e6
    save_file(weights, model / "model.safetensors")
    mgc("extract", data, "--model", model, "--out", tmp_path / "exact")
    mgc("extract", data, "--model", model, *FAST, "--out", tmp_path / "fast")
    fast, exact = (features(tmp_path / name, "final", "jazz/jazz0") for name in ("fast", "exact"))
    assert fast.dtype == np.float32
    for layer in (2, 3, "final"):  # from float16, then from float32
        mgc("extract", data, "--model", model, *FAST, "--layers", layer, "--out", tmp_path / "steps")
    assert contents(tmp_path / "steps/layer-final") == contents(tmp_path / "fast/layer-final")
    np.testing.assert_allclose(fast, exact, rtol=1e-5, atol=0.05)


def test_neither_precision_is_served_the_others_features_or_heads(model, data, tmp_path):
    arguments = ["sweep", "--data", data, "--model", model, "--epochs", 1, "--out", tmp_path / "out"]
    entries = entries_of(mgc_json(*arguments, "--precision", "exact,fast"))
    recipes = [entry["features"]["recipe"] for entry in entries]
    assert [(recipe["precision"], recipe["resampler"]) for recipe in recipes] == [
        ("exact", "libsamplerate-best-sinc"),
        ("fast", "libsoxr-hq-steep"),
    ]
    assert "precision fast" in mgc(*arguments, *FAST).stdout
    for flags in ([], FAST, ["--resampler", "soxr"]):
        assert (
            mgc_json("extract", data, "--model", model, *flags, "--out", tmp_path / "store")["computed"] == 6
        )


def test_a_layer_never_mixes_two_kinds_of_arithmetic_and_a_finished_job_stands(model, data, tmp_path):
    other = {"MGC_KERNELS": "libtorch"}
    arguments = ["sweep", "--data", data, "--model", model, *FAST, "--epochs", 1, "--out", tmp_path / "out"]
    if mgc_json(*arguments)["results"][0]["environment"]["kernels"] == "libtorch":
        pytest.skip("a GPU has one kind of narrow arithmetic")
    assert "1 finished, 0 to run" in mgc(*arguments, env=other).stderr
    for env in (None, other):
        assert (
            mgc_json("extract", data, "--model", model, *FAST, "--out", tmp_path / "store", env=env)[
                "computed"
            ]
            == 6
        )


def test_a_fast_head_learns_as_an_exact_one_does(tmp_path):
    random = np.random.default_rng(0)
    centres = 0.08 * random.standard_normal((3, 256))
    for index in range(60):
        np.save(
            tmp_path / f"t{index}", (centres[index % 3] + random.standard_normal((300, 256))).astype("f4")
        )
    (tmp_path / "labels.csv").write_text("track,label\n" + "".join(f"t{i},{i % 3}\n" for i in range(60)))
    exact, fast = (
        mgc_json("train", tmp_path, "--epochs", 8, *flags, "--out", tmp_path / ".run")["results"][0]
        for flags in ([], FAST)
    )
    assert 0.55 < exact["segment"]["accuracy"]["mean"] < 0.9
    assert fast["segment"]["accuracy"]["folds"] == pytest.approx(
        exact["segment"]["accuracy"]["folds"], abs=0.005
    )
    same = fast["segment"]["confusion"] == exact["segment"]["confusion"]
    assert same == (
        read_json(tmp_path / ".run/results.json")["environment"]["arithmetic"] in ("float32", "bfloat16")
    )


@pytest.mark.parametrize("rate", [8000, 22050, 44101, 96000])
def test_soxr_gives_librosas_samples_and_its_steep_form_libsamplerates(rate, tmp_path):
    waves = [write_audio(tmp_path / f"data/a/{count}.wav", count, rate) for count in (50, 100_003)]

    def resample(name):
        mgc("resample", tmp_path / "data", "--resampler", name, "--out", tmp_path / name)
        return [soundfile.read(tmp_path / name / f"a/{len(wave)}.wav", dtype="float32")[0] for wave in waves]

    for wave, found in zip(waves, resample("soxr"), strict=True):
        # librosa.resample is this call, padded to the duration rounded up.
        expected = soxr.resample(wave, rate, 16000, "soxr_hq")
        assert len(found) == -(-len(wave) * 16000 // rate)
        np.testing.assert_allclose(found[: len(expected)], expected, atol=2e-6)
    assert distance(resample("soxr-steep")[1], resample("libsamplerate")[1]) < 3e-3
