"""What a GPU runs, on a stand-in that refuses misplaced tensors and counts its work."""

import json
import subprocess
import sys

import numpy as np
import pandas
import pytest

from estimate_gpu import between_steps, counts_of
from helpers import (
    MGC,
    TINY_NETWORKS,
    entries_of,
    features,
    mgc,
    mgc_json,
    read_folds,
    read_json,
    write_audio,
    write_genres,
    write_json,
)
from reference import distance

LIBRARY = MGC.with_name("libmgc_stand_in.so")
CPU = ["--device", "cpu"]


@pytest.fixture
def on_stand_in(tmp_path):
    """Runs mgc there, and gives the device's counts."""

    def run(*arguments, **settings):
        counts = tmp_path / "counts"
        settings = {f"STAND_IN_{name.upper()}": value for name, value in settings.items()}
        log = mgc(*arguments, env={"LD_PRELOAD": LIBRARY, "STAND_IN_COUNTS": counts} | settings).stderr
        return {"log": log} | pandas.read_csv(counts).iloc[-1].to_dict()

    return run


@pytest.mark.parametrize(
    ("fault", "code", "words"),
    [
        ("x + torch.tensor(1)", 0, ""),
        ("x + torch.ones(3)", 1, "two devices, standin:0 and cpu"),
        ("x + x.to('standin:1')", 1, "two devices, standin:0 and standin:1"),
        ("ctypes.c_float.from_address(x.data_ptr()).value", -11, ""),
    ],
)
def test_the_stand_in_catches_a_planted_fault(fault, code, words):
    script = f"""
import ctypes, torch, types
ctypes.CDLL({str(LIBRARY)!r})
torch._register_device_module("standin", types.ModuleType("standin"))
x = torch.ones(3, device="standin:0")
{fault}
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == code and words in done.stderr, done.stderr


def test_the_layers_agree_with_the_cpus_kernels():
    command = [MGC.with_name("mgc_tests"), "--gtest_filter=Cuda.*"]
    done = subprocess.run(command, env={"LD_PRELOAD": LIBRARY}, capture_output=True, text=True)
    assert done.returncode == 0 and "[       OK ]" in done.stdout and "SKIPPED" not in done.stdout, (
        done.stdout
    )


def test_the_selftest_passes_for_every_encoder_and_kind_of_head():
    report = mgc_json("selftest", "--device", "standin:1", env={"LD_PRELOAD": LIBRARY})
    assert report["device"] == "standin:1" and len(report["trials"]) > 20
    assert all(trial["error"] <= trial["limit"] for trial in report["trials"])


@pytest.mark.parametrize(("capability", "arithmetic"), [(90, "bfloat16"), (75, "float16")])
@pytest.mark.parametrize("name", ["wavlm-layer-pre", "wav2vec2-group-post", "ast"])
def test_fast_takes_the_type_that_the_card_has(
    name, capability, arithmetic, data, checkpoints, on_stand_in, tmp_path
):
    arguments = ["extract", data, "--model", checkpoints(name), "--layers", 3, "--out"]
    mgc(*arguments, tmp_path / "exact", *CPU)
    on_stand_in(*arguments, tmp_path / "fast", "--precision", "fast", capability=capability)
    assert read_json(tmp_path / "fast/manifest.json")["recipe"]["arithmetic"] == arithmetic
    error = distance(*(features(tmp_path / store, 3, "jazz/jazz0") for store in ("fast", "exact")))
    assert 1e-4 < error < (0.05 if arithmetic == "bfloat16" else 0.01)


def test_tracks_of_any_lengths_fill_the_batches(checkpoints, on_stand_in, tmp_path):
    def operations_of_a_block(name, lengths):
        for index, samples in enumerate(lengths):
            write_audio(tmp_path / f"{name}/a/{index}.wav", samples, seed=index)
        arguments = ["extract", tmp_path / name, "--model", checkpoints("wav2vec2-layer-pre"), "--layers"]
        fewer, more = (on_stand_in(*arguments, n, "--out", tmp_path / f"{name}{n}") for n in (1, 2))
        return more["operations"] - fewer["operations"]

    # As in GTZAN, lengths differ by a few samples, and so two batches take two rounds of operations.
    assert operations_of_a_block("many", range(4000, 4016)) <= 2 * operations_of_a_block("one", [4000])


def test_the_counts_of_a_known_multiplication(tmp_path):
    script = f"""
import ctypes, torch, types
ctypes.CDLL({str(LIBRARY)!r})
torch._register_device_module("standin", types.ModuleType("standin"))
torch.empty(3, 5, device="standin:0") @ torch.empty(5, 7, device="standin:0")
"""
    subprocess.run([sys.executable, "-c", script], env={"STAND_IN_COUNTS": tmp_path / "counts"}, check=True)
    counts = pandas.read_csv(tmp_path / "counts").iloc[-1]
    assert [counts.operations, counts.flops_32, counts.bytes_touched] == [1, 2 * 105, 4 * (15 + 35 + 21)]


@pytest.mark.parametrize("name", ["wav2vec2-group-post", "wavlm-layer-pre", "ast", "whisper"])
def test_a_batch_takes_few_more_operations_than_one_track(name, checkpoints, on_stand_in, tmp_path):
    def operations(tracks):
        data = tmp_path / f"data{tracks}"
        for index in range(tracks):  # as in GTZAN, lengths differ by a few samples
            write_audio(data / f"a/{index}.wav", 4000 + index, seed=index)
        return on_stand_in("extract", data, "--model", checkpoints(name), "--out", tmp_path / str(tracks))[
            "operations"
        ]

    # What is left for each track is to round, check and fetch its features.
    assert operations(8) - operations(1) <= 7 * 16


def test_gtzans_lengths_fill_the_batches(real_data, checkpoints, on_stand_in, tmp_path):
    files = sorted((real_data / "gtzan-mp3").rglob("*.mp3"))[::25]
    for path in files:
        (tmp_path / "data" / path.parent.name).mkdir(parents=True, exist_ok=True)
        (tmp_path / "data" / path.parent.name / path.name).symlink_to(path)
    flags = ["--model", checkpoints("wav2vec2-layer-pre"), "--layers", 0, "--out"]
    write_audio(tmp_path / "one/a/0.wav", 480_000)
    batched, alone = (
        on_stand_in("extract", tmp_path / name, *flags, tmp_path / f"{name}-out") for name in ("data", "one")
    )
    # Padding would show as multiplications, and a half-empty batch as operations.
    assert batched["flops_32"] < len(files) * alone["flops_32"] / 0.9
    assert batched["operations"] < len(files) * alone["operations"] / 2


def test_features_leave_the_device_once_in_the_stored_type(data, model, on_stand_in, tmp_path):
    counts = on_stand_in("extract", data, "--model", model, "--precision", "fast", "--out", tmp_path / "out")
    stored = features(tmp_path / "out", "final", "jazz/jazz0")
    assert stored.dtype == np.float16 and counts["bytes_down"] == 6 * stored.nbytes


def test_the_host_waits_once_an_epoch(data, model, tmp_path):
    mgc("extract", data, "--model", model, "--out", tmp_path / "store", *CPU)
    flags = ["--split", "holdout:34/33/33", "--epochs", 12, "--patience", 12, "--batch-size", 5]
    steps = between_steps(counts_of(MGC, "train", tmp_path / "store", *flags, "--out", tmp_path / "run"))
    ends = steps[steps.waits > 0]
    assert len(ends) == 11 < len(steps) / 4
    # A checkpoint, which goes by the clock, also fetches the weights.
    assert set(ends.waits[ends.bytes_down < 100]) == {1}


@pytest.fixture
def sweep(checkpoints, tmp_path):
    """The arguments of a sweep over two models with these keys in its config, all but its folder."""
    data = write_genres(tmp_path / "data", samples=160_000)
    models = [str(checkpoints(name)) for name in ("wav2vec2-group-post", "wavlm-layer-pre")]

    def arguments(**keys):
        config = {"models": models, "layers": [1, 2, "final"], "epochs": 2, "dropout": 0} | keys
        return "sweep", write_json(tmp_path / "sweep.json", config), "--data", data, "--out"

    return arguments


def test_a_step_of_24_heads_takes_at_most_twice_the_operations_of_one(model, tmp_path):
    data = write_genres(tmp_path / "data", samples=16_080)  # 50 frames
    config = {"models": [str(model)], "heads": ["paper-mlp"], "epochs": 9, "patience": 9, "batch_size": 10}

    def steps(name, **keys):
        path = write_json(tmp_path / f"{name}.json", config | keys)
        return between_steps(counts_of(MGC, "sweep", path, "--data", data, "--out", tmp_path / name))

    one = steps("one", layers=[1], splits=["holdout:34/33/33"])
    many = steps("many", layers=[1, 2], seeds=[0, 1, 2, 3], splits=["3fold"])
    assert len(many) < 2 * len(one)  # they do take their steps together
    assert many.operations.max() > many.operations.median() > one.operations.median()
    assert many.operations.median() <= 2 * one.operations.median()


def assert_same_heads(first, second):
    def probabilities(out):
        entries = entries_of(read_json(out / "results.json"))
        files = [out / entry["folds"][0]["folder"] / "test.safetensors" for entry in entries]
        return [np.frombuffer(file.read_bytes()[-8:], np.float32) for file in files]

    assert len(probabilities(first)) == 6
    np.testing.assert_allclose(probabilities(first), probabilities(second), atol=2e-3)


def test_a_sweep_on_two_devices_hands_its_layers_over_there(sweep, on_stand_in, tmp_path):
    mgc(*sweep(), tmp_path / "cpu", *CPU)
    log = on_stand_in(*sweep(), tmp_path / "out", "--device", "standin:0,standin:1")["log"]
    assert "into the memory of standin:0" in log and "into the memory of standin:1" in log
    assert_same_heads(tmp_path / "out", tmp_path / "cpu")


@pytest.mark.parametrize("pool", ["mean", "meanstd"])
def test_a_sweep_pools_on_the_device(pool, sweep, on_stand_in, tmp_path):
    arguments = sweep(pool=pool, heads=["knn:k=1"])
    mgc(*arguments, tmp_path / "cpu", *CPU)
    counts = on_stand_in(*arguments, tmp_path / "out")
    assert counts["bytes_down"] < 0.01 * 6 * 6 * 499 * 48 * 4  # layers, tracks, frames, width
    assert_same_heads(tmp_path / "out", tmp_path / "cpu")


def test_a_small_device_takes_smaller_batches_and_gives_the_same(sweep, on_stand_in, tmp_path):
    mgc(*sweep(), tmp_path / "cpu", *CPU)
    log = on_stand_in(*sweep(), tmp_path / "out", bytes=24_000_000)["log"]
    assert "out of memory, so it now takes batches of" in log
    assert_same_heads(tmp_path / "out", tmp_path / "cpu")


@pytest.mark.parametrize("head", ["mlp", "finetune:blocks=1"])
def test_export_and_predict(head, data, model, on_stand_in, tmp_path):
    flags = ["--model", model, "--head", head, "--layers", 1, "--epochs", 2]
    on_stand_in("run", data, *flags, "--out", tmp_path / "run")
    assert read_folds(tmp_path / "run")[0]["epochs"]
    on_stand_in("export", tmp_path / "run", "--out", tmp_path / "m")
    arguments = ["predict", tmp_path / "m", data / "jazz", "--json", "--device"]
    there, here = (
        [json.loads(line)["probabilities"] for line in done.stdout.splitlines()]
        for done in (mgc(*arguments, device, env={"LD_PRELOAD": LIBRARY}) for device in ("standin", "cpu"))
    )
    assert len(there) == 3 and there == [pytest.approx(one, abs=1e-4) for one in here]


@pytest.mark.parametrize("head", TINY_NETWORKS)
def test_a_network_trains_as_on_the_cpu(head, on_stand_in, tmp_path):
    model, clip = TINY_NETWORKS[head]
    data = write_genres(tmp_path / "data", 3, int(clip * 16000))
    arguments = ["run", data, "--model", model, "--head", f"{head}:clip={clip}:early-stopping=false"]
    arguments += ["--epochs", 2, "--dropout", 0, "--split", "holdout:67/33", "--out"]
    mgc(*arguments, tmp_path / "cpu")
    on_stand_in(*arguments, tmp_path / "out")
    there, here = (
        [one["train_loss"] for one in read_folds(tmp_path / run)[0]["epochs"]] for run in ("out", "cpu")
    )
    assert there == pytest.approx(here, abs=0.05)  # some have a fixed dropout, whose masks differ
