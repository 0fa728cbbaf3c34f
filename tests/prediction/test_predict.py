"""`predict` on files, and `export`."""

import csv
import json
import os
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from scipy.special import softmax

from helpers import (
    blobs,
    every_family,
    ffmpeg,
    mgc,
    mgc_json,
    peak_bytes,
    read_csv,
    read_folds,
    read_json,
    refusal,
    selection_of,
    write_audio,
    write_csv,
    write_tones,
)

CLIPS = ["--model", "handcrafted", "--clip", 0.1, "--head", "logreg"]


@pytest.fixture
def data(tmp_path):
    return write_tones(tmp_path / "data")


def predict(*arguments, **options):
    return [json.loads(line) for line in mgc("predict", *arguments, "--json", **options).stdout.splitlines()]


@pytest.mark.parametrize("family", every_family(""))
def test_a_folds_head_gives_the_runs_own_predictions_also_once_exported(family, data, model, tmp_path):
    run = tmp_path / "run"
    entry = mgc_json("run", data, *every_family(model)[family], "--epochs", 3, "--out", run)["results"][0]
    fold, choice = read_folds(run)[1], ["--layer", entry["layer"], "--fold", 2, "--rule", "majority"]
    files = [data / f"{track['id']}.wav" for track in fold["test"]]
    found = predict(run, *files, *choice)
    rows = [
        row
        for row in read_csv(run / "predictions.csv")
        if (row["fold"], row["layer"]) == ("2", entry["layer"])
    ]
    assert [(one["file"], one["genre"]) for one in found] == [
        (str(file), row["majority"]) for file, row in zip(files, rows, strict=True)
    ]
    means = fold["probabilities"].reshape(len(files), -1, len(fold["classes"])).mean(1).clip(1e-6)
    expected = softmax(np.log(means) / entry["folds"][1]["validation"]["temperature"], 1)
    np.testing.assert_allclose([list(one["probabilities"].values()) for one in found], expected, atol=1e-3)
    mgc("export", run, *choice, "--out", tmp_path / "model.mgc")
    mgc("export", run, "--refit", "--out", tmp_path / "all.mgc")
    shutil.rmtree(run)
    assert predict(tmp_path / "model.mgc", *files) == found
    assert len(predict(tmp_path / "all.mgc", files[0])) == 1


def test_the_layer_and_the_vote_are_those_that_validation_chose(data, model, tmp_path):
    flags = ["--data", data, "--model", model, "--layers", "all", "--head", "knn,mlp", "--epochs", 2]
    folds = selection_of(mgc_json("sweep", *flags, "--out", tmp_path / "sweep"))["folds"]
    for number, fold in enumerate(folds, 1):
        facts = mgc_json("export", tmp_path / "sweep", "--fold", number, "--out", tmp_path / "m")
        assert [facts[key] for key in ("layer", "head", "rule")] == [
            fold[key] for key in ("layer", "head", "rule")
        ]
    assert mgc_json("export", tmp_path / "sweep", "--out", tmp_path / "m")["heads"] == 3
    assert mgc_json("export", tmp_path / "sweep", "--refit", "--out", tmp_path / "m")["heads"] == 1
    assert "no layer 7" in refusal("predict", tmp_path / "sweep", data, "--layer", 7)


def test_a_refit_learns_every_track(data, tmp_path):
    mgc("run", data, "--model", "handcrafted", "--head", "knn:k=1", "--out", tmp_path / "run")
    mgc("export", tmp_path / "run", "--refit", "--out", tmp_path / "m")
    assert len(load_file(tmp_path / "m")["head.0.rows"]) == 18
    assert all(one["genre"] == one["file"].split("/")[-2] for one in predict(tmp_path / "m", data))


def test_a_sweep_predicts_with_its_first_split_and_seed(data, tmp_path):
    mgc(
        "sweep", "--data", data, *CLIPS, "--split", "3fold,kfold:2", "--seeds", "0,1", "--out", tmp_path / "s"
    )
    assert mgc_json("export", tmp_path / "s", "--out", tmp_path / "m")["heads"] == 3


def test_a_bad_file_is_reported_and_the_rest_are_classified(data, tmp_path):
    mgc("run", data, *CLIPS, "--out", tmp_path / "run")
    (data / "pop/bad.mp3").write_text("not audio")
    odd = shutil.copy(data / "rock/02.wav", tmp_path / '=a, "b".wav')
    done = mgc("predict", "run", "data/pop", "absent.wav", odd.name, "--format", "csv", code=2, cwd=tmp_path)
    rows = list(csv.DictReader(done.stdout.splitlines()))
    assert [row["genre"] for row in rows] == ["pop"] * 6 + ["rock"] and rows[-1]["file"] == "'" + odd.name
    assert all(words in done.stderr for words in ("bad.mp3 is not audio", "absent.wav", "2 of 9 inputs"))
    header, line = mgc("predict", tmp_path / "run", odd, "--top", 2).stdout.splitlines()
    assert header.split() == ["file", "genre", "likeliest"] and line.count("%") == 2


def test_only_the_same_encoder_will_do(data, model, checkpoints, tmp_path):
    mgc("run", "data", "--model", "model", "--epochs", 1, "--out", "run", cwd=tmp_path)
    mgc("export", tmp_path / "run", "--out", tmp_path / "m")
    before = predict(tmp_path / "m", data / "pop")
    moved = model.rename(tmp_path / "moved")
    assert "Give its place as --model" in refusal("predict", tmp_path / "m", data)
    assert predict(tmp_path / "m", data / "pop", "--model", moved) == before
    assert "another encoder" in refusal(
        "predict", tmp_path / "m", data, "--model", checkpoints("hubert-group-post")
    )
    on_libtorch = predict(tmp_path / "m", data / "pop", "--model", moved, env={"MGC_KERNELS": "libtorch"})
    assert [one["probabilities"] for one in on_libtorch] == [
        pytest.approx(one["probabilities"], abs=1e-4) for one in before
    ]


def test_a_file_that_is_no_whole_model(data, tmp_path):
    mgc("run", data, *CLIPS, "--out", tmp_path / "run")
    song, file = data / "pop/01.wav", tmp_path / "m"
    assert "would be overwritten" in refusal("export", tmp_path / "run", "--out", song)
    assert "comes first" in refusal("predict", song, tmp_path / "run")
    mgc("export", tmp_path / "run", "--out", file)
    with safe_open(file, "np") as stored:
        tensors, description = load_file(file), json.loads(stored.metadata()["mgc_model"])
    for change, words in [
        ({"format": 2}, "format"),
        ({"classes": ["a", "b"]}, "damaged"),
        ({"heads": 4}, "damaged"),
        ({"rule": 1}, "not as expected"),
    ]:
        save_file(tensors, file, {"mgc_model": json.dumps(description | change)})
        assert words in refusal("predict", file, song)


@pytest.mark.parametrize("flags", [[], ["--multi-label"]])
def test_a_table_model_takes_rows_without_labels(flags, tmp_path):
    rows = [
        row | {"mode": ["Major", "minor"][index % 3 == 0], "live": index % 5 == 0}
        for index, row in enumerate(blobs())
    ]
    mgc("train", write_csv(tmp_path / "t.csv", rows), "--head", "svm", *flags, "--out", tmp_path / "run")
    tested = {row["track"]: row for row in read_csv(tmp_path / "run/predictions.csv") if row["fold"] == "1"}
    new = [
        {key: row[key] for key in reversed(row) if key != "genre"}
        for row in rows
        if row["track_id"] in tested
    ]
    found = predict(tmp_path / "run", write_csv(tmp_path / "new.csv", new), "--fold", 1)
    assert {one["file"]: one["genre"] for one in found} == {id: row["sum"] for id, row in tested.items()}
    if flags:
        assert [";".join(one["genres"]) for one in found] == [row["genres"] for row in tested.values()]
    mgc("export", tmp_path / "run", "--refit", "--out", tmp_path / "m")
    assert "line 2, column x1" in refusal(
        "predict", tmp_path / "m", write_csv(tmp_path / "new.csv", [new[0] | {"x1": "loud"}])
    )
    assert "not trained on audio" in refusal("predict", tmp_path / "m", "song.mp3")


def test_a_model_of_embeddings_takes_their_files(tmp_path):
    (tmp_path / "e").mkdir()
    for index in range(12):
        np.save(tmp_path / f"e/{index}.npy", np.random.default_rng(index).random((3, 5)) + 2 * (index % 2))
    write_csv(tmp_path / "e/labels.csv", [{"track": index, "label": "ab"[index % 2]} for index in range(12)])
    mgc("train", tmp_path / "e", "--head", "tree", "--out", tmp_path / "run")
    mgc("export", tmp_path / "run", "--refit", "--out", tmp_path / "m")
    assert [one["genre"] for one in predict(tmp_path / "m", tmp_path / "e/4.npy", tmp_path / "e/7.npy")] == [
        "a",
        "b",
    ]
    np.save(tmp_path / "wide.npy", np.ones((3, 6)))
    assert "width 5" in refusal("predict", tmp_path / "m", tmp_path / "wide.npy")


def test_a_timeline_follows_the_music(data, tmp_path):
    mgc("run", data, *CLIPS, "--out", tmp_path / "run")
    parts = [np.tile(soundfile.read(data / name)[0], 12) for name in ("jazz/00.wav", "rock/02.wav")]
    write_audio(tmp_path / "<b>&.wav", np.concatenate(parts))
    (found,) = predict("run", "<b>&.wav", "--timeline", cwd=tmp_path)
    assert [(one["start"], one["end"], one["genre"]) for one in found["timeline"]] == [
        (0, 3, "jazz"),
        (3, 6, "jazz"),
        (6, 9, "rock"),
        (9, 12, "rock"),
    ]
    assert {"<b>&.wav", "jazz", "rock"} <= set(
        ElementTree.parse(tmp_path / "timelines/timeline-b.svg").getroot().itertext()
    )


def test_a_song_is_decoded_once_for_its_genre_and_its_timeline(data, tmp_path):
    mgc("run", data, *CLIPS, "--out", tmp_path / "run")
    ffmpeg("-i", data / "jazz/00.wav", tmp_path / "song.m4a")
    (tmp_path / "ffmpeg").write_text(f'#!/bin/sh\necho >>calls\nexec {shutil.which("ffmpeg")} "$@"\n')
    (tmp_path / "ffmpeg").chmod(0o755)
    path = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    (found,) = predict("run", "song.m4a", "--timeline", cwd=tmp_path, env=path)
    assert found["timeline"] and (tmp_path / "calls").read_text() == "\n"


def test_long_audio_takes_no_more_memory(data, checkpoints, tmp_path):
    mgc(
        "run",
        data,
        "--model",
        checkpoints("wavlm-wide"),
        "--layers",
        0,
        "--window",
        5,
        "--epochs",
        1,
        "--out",
        tmp_path,
    )
    peaks = []
    for seconds, rate in [(30, 16000), (600, 16000), (600, 48000)]:
        write_audio(tmp_path / "long.wav", seconds * rate, rate)
        # Up to 2^24 samples are kept, so that a song is decoded once.
        peaks.append(peak_bytes("predict", tmp_path, tmp_path / "long.wav") - 4 * min(seconds * rate, 2**24))
    assert (
        max(peaks) < peaks[0] + 15e6
        and read_json(tmp_path / "features/manifest.json")["width"] * 4 * 30000 > 30e6
    )
