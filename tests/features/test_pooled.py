"""Features that are pooled as they appear: in a store, and as the matrix of `mgc embed`."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file

from helpers import (
    contents,
    features,
    mgc,
    mgc_json,
    read_csv,
    read_json,
    refusal,
    write_audio,
    write_genres,
    write_tones,
)


def pooled_in(store, name):
    """By track id, as docs/formats.md reads them."""
    tracks = {}
    for file in map(load_file, (store / "pooled").iterdir()):
        for row, track in enumerate(json.loads(file["tracks"].tobytes())["tracks"] if name in file else []):
            tracks[track["id"]] = file[name][row]
    return tracks


@pytest.mark.parametrize("precision", ["exact", "fast"])
@pytest.mark.parametrize("pieces", [1, 3, 40])  # a track has 24 frames, in three windows
def test_a_pooled_run_stores_no_frames_and_has_the_bits_of_one_that_does(pieces, precision, model, tmp_path):
    data = write_tones(tmp_path / "data")
    encoder = [data, "--model", model, "--layers", "1,final", "--window", 0.2, "--precision", precision]
    head = ["--pool", "meanstd", "--pieces", pieces, "--head", "logreg"]
    mgc("extract", *encoder, "--out", tmp_path / "frames")
    mgc("run", *encoder, *head, "--out", tmp_path / "pooled")
    log = mgc("run", *encoder, *head, "--features", tmp_path / "frames", "--out", tmp_path / "stored").stderr
    assert "extracting" not in log and not list((tmp_path / "pooled/features").glob("layer-*"))
    assert contents(tmp_path / "pooled/heads") == contents(tmp_path / "stored/heads")

    found = pooled_in(tmp_path / "pooled/features", f"layer-1-pieces-{pieces}")
    assert len(found) == 18
    for track, values in found.items():
        frames = features(tmp_path / "frames", 1, track).astype("float64")
        edges = np.arange(pieces + 1) * len(frames) // pieces
        parts = [frames[begin : max(end, begin + 1)] for begin, end in zip(edges, edges[1:], strict=False)]
        assert values == pytest.approx(np.array([[part.mean(0), part.std(0)] for part in parts]), abs=1e-5)


def test_many_tracks_lie_in_a_few_files_and_only_what_is_missing_is_computed(model, tmp_path):
    data, store = write_genres(tmp_path / "data", 50, 800), tmp_path / "run/features"
    run = [
        "run",
        data,
        "--model",
        model,
        "--layers",
        "all",
        "--pool",
        "mean",
        "--head",
        "knn",
        "--out",
        store.parent,
    ]
    mgc(*run)
    files = sorted((store / "pooled").iterdir(), key=lambda file: file.stat().st_size)
    assert len(files) <= 16 and "nothing to extract" in mgc(*run).stderr
    files[-1].write_bytes(files[-1].read_bytes()[:-9])
    assert "extracting 7 tracks" in mgc(*run).stderr
    write_audio(data / "jazz/jazz0.wav", 800, seed=77)
    assert "extracting 1 track " in mgc(*run).stderr


def test_train_reads_a_pooled_store_and_says_what_it_lacks(data, model, checkpoints, tmp_path):
    store, head = tmp_path / "store", ["--pool", "mean", "--head", "logreg"]
    run = ["run", data, *head, "--features", store, "--out", tmp_path / "run", "--model"]
    mgc(*run, checkpoints("wavlm-group-post"))
    first = mgc_json(*run, model)["results"][0]["track"]
    assert mgc_json("train", store, *head, "--out", tmp_path / "again")["results"][0]["track"] == first
    for flags in ([], [*head, "--pieces", 2]):
        assert "only pooled features" in refusal("train", store, *flags, "--out", tmp_path / "frames")
    assert "nothing to extract" in mgc(*run, checkpoints("wavlm-group-post")).stderr


def test_a_sweep_pools_fused_and_degraded_features_too(data, model, tmp_path):
    flags = [
        "--model",
        model,
        "--layers",
        "1,0+2",
        "--fuse",
        f"{model}#3",
        "--pool",
        "mean",
        "--head",
        "logreg",
    ]
    flags += ["--data", data, "--augment", "pink:10", "--conditions", "white:0"]
    planned = mgc_json("sweep", *flags, "--dry-run", "--out", tmp_path / "pooled")["disk_bytes"]["features"]
    mgc("sweep", *flags, "--out", tmp_path / "pooled")
    mgc("sweep", *flags, "--keep-features", "--out", tmp_path / "frames")
    assert (tmp_path / "pooled/results.csv").read_text() == (tmp_path / "frames/results.csv").read_text()
    assert not list((tmp_path / "pooled/features").rglob("layer-*"))
    assert list((tmp_path / "frames/features").rglob("layer-*")) and planned < 50_000


@pytest.mark.parametrize("name", ["encoder", "handcrafted", "logmel"])
def test_a_cap_gives_the_features_of_the_start_alone(name, model, tmp_path):
    rate = 16000 if name == "encoder" else 22050
    wave = write_audio(tmp_path / "long/a/x.wav", 3 * rate, rate)
    write_audio(tmp_path / "short/a/x.wav", wave[:rate], rate)
    flags = ["--model", model if name == "encoder" else name]
    mgc("extract", tmp_path / "short", *flags, "--out", tmp_path / "cut")
    mgc("extract", tmp_path / "long", *flags, "--out", tmp_path / "store")
    mgc("extract", tmp_path / "long", *flags, "--max-seconds", 1, "--out", tmp_path / "store")
    assert np.array_equal(*(features(tmp_path / store, "final", "a/x") for store in ("store", "cut")))
    assert read_json(tmp_path / "store/manifest.json")["recipe"]["max_seconds"] == 1


@pytest.mark.parametrize("extension", ["npy", "safetensors", "csv"])
def test_embed_writes_a_row_for_each_file_in_the_order_given(extension, data, model, tmp_path):
    out, flags = tmp_path / f"matrix.{extension}", ["--model", model, "--layers", "1,final"]
    mgc("extract", data, *flags, "--out", tmp_path / "store")
    for _ in range(2):
        mgc("embed", data / "rock/rock2.wav", data / "jazz", *flags, "--pool", "meanstd", "--out", out)
    if extension == "csv":
        rows = read_csv(out)
        names, matrix = [row.pop("file") for row in rows], np.array([[*row.values()] for row in rows], float)
    else:
        names = out.with_name(out.name + ".txt").read_text().splitlines()
        matrix = np.load(out) if extension == "npy" else load_file(out)["features"]
    tracks = ["rock/rock2", "jazz/jazz0", "jazz/jazz1", "jazz/jazz2"]
    assert names == [f"{data}/{track}.wav" for track in tracks]
    for row, track in zip(matrix, tracks, strict=True):
        layers = [features(tmp_path / "store", layer, track) for layer in (1, "final")]
        assert row == pytest.approx(np.concatenate([[x.mean(0), x.std(0)] for x in layers], None), abs=1e-5)


def test_embed_names_bad_files_and_replaces_nothing_of_anothers(data, model, tmp_path):
    embed = ["embed", data, "--model", model, "--out"]
    np.save(tmp_path / "mine.npy", np.ones(3, "float32"))
    (tmp_path / "other.npy.txt").write_text("notes")
    for name in ("mine.npy", "other.npy", "matrix.pdf"):
        assert name in refusal(*embed, tmp_path / name)
    (data / "rock/broken.wav").write_text("not audio")
    assert "broken.wav" in refusal(*embed, tmp_path / "new.npy") and not (tmp_path / "new.npy").exists()
    assert mgc_json(*embed, tmp_path / "new.npy", "--skip-bad")["rows"] == 6


def test_the_matrix_of_embed_stands_for_its_model(model, tmp_path):
    data, head = write_tones(tmp_path / "data"), ["--pool", "mean", "--head", "logreg"]
    mgc("embed", data / "rock", data / "pop", data / "jazz", "--model", model, "--out", tmp_path / "all.npy")
    for name, source in {"own": model, "matrix": tmp_path / "all.npy"}.items():
        mgc("run", data, "--model", source, *head, "--out", tmp_path / name)
    assert read_csv(tmp_path / "own/predictions.csv") == read_csv(tmp_path / "matrix/predictions.csv")
    (tmp_path / "all.npy.txt").write_text("only one\n")
    assert "18 rows" in refusal("run", data, "--model", tmp_path / "all.npy", "--out", tmp_path / "run")


def test_outside_embeddings_must_match_the_tracks_one_to_one(data, tmp_path):
    (folder := tmp_path / "mine").mkdir()
    run = ["run", data, "--model", folder, "--head", "logreg", "--out", tmp_path / "run"]
    for seed, file in enumerate(sorted(data.rglob("*.wav"))):
        np.save(folder / f"{file.name.upper()}.npy", np.random.default_rng(seed).random((3, 1, 4, 5)))
    mgc(*run)
    assert np.allclose(
        features(tmp_path / "run/features", "final", "rock/rock2"), np.load(folder / "ROCK2.WAV.npy")[2, 0]
    )
    assert "made elsewhere" in refusal(*run, "--conditions", "white:10")
    np.save(folder / "ROCK2.WAV.npy", np.full((3, 4, 5), np.nan))
    assert "NaN" in refusal(*run)
    np.save(folder / "ROCK2.WAV.npy", np.ones((3, 4, 6)))
    assert "width 6" in refusal(*run)
    (folder / "ROCK2.WAV.npy").unlink()
    assert "no embedding for 1 track: rock/rock2" in refusal(*run)
    shutil.move(data / "rock/rock2.wav", data / "rock/jazz0.wav")
    assert "could be jazz/jazz0 or rock/jazz0" in refusal(*run)
