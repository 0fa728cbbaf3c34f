"""Features and runs that an earlier mgc stored must open whole."""

import csv
import shutil
from pathlib import Path

import pytest

from helpers import contents, edit_json, mgc, mgc_json, read_csv, read_json, straddling


def holds(now, then):
    """Whether all of `then` is in `now`, which may have more keys."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.fixture
def released(tmp_path, monkeypatch):
    """What commit 66c21cb wrote, with the audio, the table and the encoder that it came from."""
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "released/format-1", tmp_path / "copy"))
    return tmp_path / "copy"


@pytest.mark.parametrize("name", ["run", "table-run"])
def test_a_released_run_opens_whole(name, released):
    then, now = read_json(released / name / "results.json"), mgc_json("aggregate", name, "--out", "again")
    for old, new in zip(then["results"], now["results"], strict=True):
        assert all(holds(new[key], old[key]) for key in ("segment", "track", "top_k", "folds"))
    assert holds(read_csv(released / "again/predictions.csv"), read_csv(released / name / "predictions.csv"))
    assert mgc_json("compare", name, "again")["pairs"][0]["difference"] == 0
    assert "test tracks" in mgc("report", name, "--format", "html").stdout
    mgc("export", name, "--refit", "--out", "model.mgc", *(["--model", "encoder"] if name == "run" else []))


def test_a_released_sweep_passes_its_check_and_its_reports_may_be_replaced(released):
    mgc("check", "sweep", "--expect", "report.csv", "--tolerance", 0)
    for extension in ("txt", "md", "csv", "tex"):
        mgc("report", "sweep", "--out", f"report.{extension}")
    assert (
        mgc_json("sweep", "sweep/results.json")["results"][0]["relations"]["kept"]["artist_tag"]["sets"] == 6
    )


def test_a_released_sweep_is_still_finished_and_its_features_serve_new_jobs(released):
    before, features = read_json(released / "kept/results.json"), contents(released / "kept/features")
    done = mgc("sweep", "kept/results.json")
    assert "2 finished, 0 to run" in done.stderr
    for old, new in zip(before["results"], read_json(released / "kept/results.json")["results"], strict=True):
        assert all(holds(new[key], old[key]) for key in ("run", "paper_layer", "segment", "track", "folds"))
    assert "extracting" not in mgc("sweep", "kept/results.json", "--head", "knn:k=1").stderr
    assert contents(released / "kept/features") == features


@pytest.mark.parametrize("name", ["model.mgc", "run"])
def test_a_released_model_gives_its_probabilities(name, released):
    found = csv.DictReader(
        mgc("predict", name, "data", "--model", "encoder", "--format", "csv").stdout.splitlines()
    )
    for now, then in zip(found, read_csv(released / "predicted.csv"), strict=True):
        assert now["genre"] == then["genre"]
        assert float(now["jazz"]) == pytest.approx(float(then["jazz"]), abs=1e-3)


def test_a_released_store_is_not_computed_again_and_its_artists_stay_together(released):
    mgc("train", "store", "--head", "knn:k=1", "--out", "again")
    assert not straddling(released / "again", lambda track: (track[0], (ord(track[-1]) - ord("a")) // 4))
    assert mgc_json("extract", "data", "--model", "encoder", "--out", "store")["computed"] == 0


def test_features_of_a_file_that_was_misread_are_made_again(released):
    tracks = read_json(released / "store/manifest.json")["tracks"]
    edit_json(released / "store/manifest.json", tracks=[tracks[0] | {"recording": "noise"}, *tracks[1:]])
    assert mgc_json("extract", "data", "--model", "encoder", "--out", "store")["computed"] == 1


def test_a_head_of_the_released_stopping_rule_is_not_served_for_todays(released):
    flags = ["--head", "mlp:widths=4", "--epochs", 2, "--patience", 30, "--groups", "none"]
    assert "training 3 folds" in mgc("train", "store", *flags, "--out", "run").stderr
