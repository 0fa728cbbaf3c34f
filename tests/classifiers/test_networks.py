"""The networks that learn from clips of a waveform or a spectrogram."""

import signal
import time

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from helpers import (
    SMALL_MEL,
    TINY_NETWORKS,
    contents,
    entries_of,
    features,
    mgc,
    mgc_json,
    peak_bytes,
    read_folds,
    read_json,
    refusal,
    start,
    write_audio,
    write_genres,
)
from reference_networks import BODIES, Network

HOLDOUT = ["--split", "holdout:67/33"]


def pytorch_probabilities(head, fold, store, length):
    """For tracks that are one clip long."""
    state = {name: torch.tensor(tensor) for name, tensor in fold["head"].items()}
    shift, factor, _ = (state.pop(f"scaler.{name}") for name in ("shift", "factor", "mean"))
    clips = torch.tensor(np.stack([features(store, "final", track["id"])[:length] for track in fold["test"]]))
    network = Network(head, clips, len(fold["classes"]))
    network.load_state_dict(state)
    return network((clips - shift) * factor).log_softmax(1).exp().detach().numpy()


@pytest.mark.parametrize("head", TINY_NETWORKS)
def test_a_network_overfits_a_batch_and_predicts_the_same_once_loaded(head, tmp_path):
    model, clip = TINY_NETWORKS[head]
    data = write_genres(tmp_path / "data", 6, int(clip * 16000))  # whose labels say nothing of the sound
    name = f"{head}:clip={clip}:early-stopping=false"
    flags = ["--epochs", 60, "--dropout", 0, "--learning-rate", 5e-4 if head != "choi-crnn" else 2e-3]
    flags += ["--conditions", "gain:0", "--out", tmp_path]
    clean, again = entries_of(mgc_json("run", data, "--model", model, "--head", name, *HOLDOUT, *flags))
    (fold,) = read_folds(tmp_path)
    assert len(fold["train"]) == 8 and fold["epochs"][-1]["train_loss"] < 0.1
    loaded = load_file(tmp_path / again["folds"][0]["folder"] / again["test"])["probabilities"]
    np.testing.assert_array_equal(loaded, fold["probabilities"])
    assert clean["track"] == again["track"]
    if head in BODIES:
        length = round(clip * read_json(tmp_path / "features/manifest.json")["recipe"]["rows_per_second"])
        expected = pytorch_probabilities(head, fold, tmp_path / "features", length)
        np.testing.assert_allclose(loaded, expected, rtol=5e-3, atol=1e-6)


@pytest.mark.parametrize(
    ("model", "head", "count"),
    [("logmel", "bbnn:clip=1", 185_642), ("waveform", "allamy-resnet:clip=0.1", 4_086_794)],
)
def test_parameter_counts_for_ten_genres(model, head, count, tmp_path):
    for index in range(30):
        write_audio(tmp_path / f"data/g{index % 10}/{index}.wav", 1500, seed=index)
    flags = [
        "--head",
        f"{head}:early-stopping=false",
        "--epochs",
        1,
        "--epoch-size",
        2,
        "--out",
        tmp_path / "out",
    ]
    entry = mgc_json("run", tmp_path / "data", "--model", model, *HOLDOUT, *flags)["results"][0]
    assert entry["folds"][0]["parameters"] == count


def test_clips_cover_each_track_and_a_short_one_is_repeated(tmp_path):
    lengths = [0.3, 1, 1.03, 1.3, 2, 3.9]
    for index, seconds in enumerate(lengths * 2):
        write_audio(tmp_path / f"data/g{index // 6}/{index % 6}.wav", int(16000 * seconds), seed=index)
    flags = [
        "--head",
        "hassan-cnn:clip=1:overlap=0.5",
        "--epochs",
        1,
        "--split",
        "kfold:3",
        "--out",
        tmp_path / "out",
    ]
    mgc("run", tmp_path / "data", "--model", "logmel:rate=16000:hop=160:mels=16", *flags)
    for fold in read_folds(tmp_path / "out"):
        first = 0
        for track in fold["test"]:
            assert track["segments"] == [1, 1, 1, 2, 3, 7][int(track["id"][-1])]
            frames = features(tmp_path / "out/features", "final", track["id"])
            ends = [np.resize(frames, (100, 16)), np.resize(frames[-100:], (100, 16))][: track["segments"]]
            state = {name: torch.tensor(tensor) for name, tensor in fold["head"].items()}
            clips = (torch.tensor(np.stack(ends)) - state["scaler.shift"]) * state["scaler.factor"]
            network = Network("hassan-cnn", clips, 2)
            network.load_state_dict(state, strict=False)
            found = fold["probabilities"][[first, first + track["segments"] - 1][: len(ends)]]
            np.testing.assert_allclose(found, network(clips).softmax(1).detach(), atol=1e-5)
            first += track["segments"]


def test_libtorchs_own_operations_train_the_same_network(data, tmp_path):
    losses = []
    for kernels in (None, "libtorch"):
        flags = ["--head", "hassan-crnn:clip=0.25", "--epochs", 4, "--out", tmp_path / str(kernels)]
        mgc("run", data, "--model", SMALL_MEL, *flags, env={"MGC_KERNELS": kernels})
        losses.append([epoch["train_loss"] for epoch in read_folds(tmp_path / str(kernels))[0]["epochs"]])
    assert losses[0] == pytest.approx(losses[1], rel=0.02)


@pytest.mark.parametrize(
    ("model", "head", "epochs"), [(SMALL_MEL, "choi-crnn:clip=0.5", 100), ("logmel:hop=16", "mlp", 250)]
)
def test_a_killed_training_goes_on_from_its_last_epoch_to_the_same_bits(model, head, epochs, tmp_path):
    data = write_genres(tmp_path / "data", 6, 16000)
    arguments = ["run", data, "--model", model, "--head", head, "--epochs", epochs, "--patience", epochs]
    arguments += [*HOLDOUT, "--out"]
    mgc(*arguments, tmp_path / "whole")
    process = start(*arguments, tmp_path / "cut")
    # Checkpoints are at least a second apart, and a fast machine would finish sooner.
    while process.poll() is None and not any(tmp_path.glob("cut/heads/*/*/unfinished/checkpoint")):
        process.send_signal(signal.SIGCONT)
        time.sleep(0.01)
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.05)
    process.kill()
    process.communicate()
    (checkpoint,) = tmp_path.glob("cut/heads/*/*/unfinished/checkpoint")
    assert "going on after epoch" in mgc(*arguments, tmp_path / "cut").stderr
    assert contents(tmp_path / "cut/heads") == contents(tmp_path / "whole/heads")
    assert len(read_folds(tmp_path / "cut")[0]["epochs"]) == epochs and not checkpoint.parent.exists()


def test_a_damaged_checkpoint_is_set_aside(data, tmp_path):
    arguments = [
        "run",
        data,
        "--model",
        SMALL_MEL,
        "--head",
        "indrnn:clip=0.2",
        "--epochs",
        2,
        "--out",
        tmp_path,
    ]
    mgc(*arguments)
    before, fold = contents(tmp_path / "heads"), next(tmp_path.glob("heads/*/fold-1"))
    (fold / "unfinished").mkdir()
    (fold / "fold.json").rename(fold / "unfinished/checkpoint")
    assert "training starts anew" in mgc(*arguments).stderr
    assert contents(tmp_path / "heads") == before


def test_memory_grows_with_neither_overlap_nor_copies(tmp_path):
    data = write_genres(tmp_path / "data", 10, 480_000)  # 38 MB

    def peak(overlap, augment):
        flags = ["--model", "waveform:rate=16000", "--augment", augment, "--out"]
        mgc("extract", data, *flags, tmp_path / "features")
        flags = ["--head", f"dieleman-cnn:clip=1:overlap={overlap}", "--augment", augment, "--epochs", 1]
        return peak_bytes("train", tmp_path / "features", *flags, *HOLDOUT, "--out", tmp_path / "run")

    plain = peak(0, "none")
    assert peak(0.9, "none") - plain < 15e6 and peak(0, "gain:-9..0x6") - plain < 15e6


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--model", "logmel", "--head", "pons-cnn"], "needs --model waveform"),
        (["--model", "handcrafted", "--head", "bbnn"], "needs --model logmel"),
        (["--model", "waveform"], "single samples"),
        (["--model", "waveform", "--head", "pons-cnn:clip=0.2"], "clips of 0.2 s are too small"),
        (["--model", "logmel", "--head", "bbnn", "--pool", "mean"], "cannot go with --pool"),
        (["--model", "logmel", "--head", "bbnn:overlap=75"], "overlap must be a number from 0 to 0.99"),
        (["--model", "logmel", "--head", "ensemble:bbnn+svm"], "cannot be part of another head"),
        (["--model", "logmel", "--head", "bbnn", "--batch-size", 100_000], "a lower --batch-size"),
    ],
)
def test_a_network_that_cannot_work_is_refused_before_any_extraction(flags, message, data, tmp_path):
    assert message in refusal("run", data, *flags, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()
