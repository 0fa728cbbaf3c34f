"""Intervals, `compare` and calibration, against SciPy."""

import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy import optimize, special, stats

from helpers import blobs, mgc, mgc_json, read_csv, read_folds, refusal, write_csv


def train(tmp_path, name, rows, *flags):
    table = write_csv(tmp_path / f"{name}.csv", rows)
    return mgc_json("train", table, *flags, "--out", tmp_path / name)["results"][0]


def hits(run):
    return np.array([row["sum"] == row["label"] for row in read_csv(run / "predictions.csv")])


def test_the_interval_of_lone_tracks_is_jeffreys_and_copies_do_not_narrow_it(tmp_path):
    interval = train(tmp_path, "a", blobs(), "--head", "knn")["track"]["sum"]["accuracy"]["interval"]
    right = hits(tmp_path / "a").sum()
    assert interval == pytest.approx(stats.beta.ppf([0.025, 0.975], right + 0.5, 240.5 - right), abs=0.005)
    copies = [
        row
        | {"track_id": f"{copy}{row['track_id']}", "x0": row["x0"] + copy * 1e-4, "group": row["track_id"]}
        for row in blobs()
        for copy in range(9)
    ]
    grouped = train(tmp_path, "b", copies, "--head", "knn:k=45")["track"]["sum"]["accuracy"]["interval"]
    repeated = train(tmp_path, "c", blobs(), "--head", "knn", "--split", "kfold:3x9")["track"]["sum"][
        "accuracy"
    ]["interval"]
    assert min(np.ptp(grouped), np.ptp(repeated)) > 0.7 * np.ptp(interval)


def test_two_runs_get_mcnemars_test(tmp_path):
    train(tmp_path, "a", blobs(), "--head", "logreg")
    train(tmp_path, "b", blobs(), "--head", "tree")
    a, b = hits(tmp_path / "a"), hits(tmp_path / "b")
    fewer, differing = min((a & ~b).sum(), (b & ~a).sum()), (a != b).sum()
    (pair,) = mgc_json("compare", tmp_path / "a", tmp_path / "b")["pairs"]
    assert pair["p"] == pytest.approx(
        2 * stats.binom.cdf(fewer, differing, 0.5) - stats.binom.pmf(fewer, differing, 0.5)
    )
    assert pair["difference"] == pytest.approx(a.mean() - b.mean()) and pair["corrected_p"] == pair["p"]
    assert pair["interval"][0] < pair["difference"] < pair["interval"][1]
    assert "unclear" in mgc("compare", tmp_path / "a", tmp_path / "a").stdout

    train(tmp_path, "c", [row | {"group": index // 4} for index, row in enumerate(blobs())], "--head", "knn")
    assert (
        mgc_json("compare", tmp_path / "a", tmp_path / "c", "--different-folds")["pairs"][0]["groups"] == 60
    )


def test_runs_with_other_test_tracks_are_refused(tmp_path):
    train(tmp_path, "a", blobs(), "--head", "knn")
    train(tmp_path, "b", blobs(), "--head", "knn", "--split", "holdout:50/50")
    train(tmp_path, "c", [blobs()[0] | {"genre": "g1"}, *blobs()[1:]], "--head", "knn")
    assert "is tested in" in refusal("compare", tmp_path / "a", tmp_path / "b")
    assert "t0000 is g0" in refusal("compare", tmp_path / "a", tmp_path / "c")
    assert "only one row" in refusal("compare", tmp_path / "a")


def test_a_sweep_is_corrected_for_all_its_pairs(tmp_path):
    table = write_csv(tmp_path / "t.csv", blobs())
    mgc(
        "sweep",
        "--data",
        table,
        "--model",
        "table",
        "--head",
        "logreg,knn:k=1,tree:depth=1,svm",
        "--out",
        tmp_path,
    )
    every, best = mgc_json("compare", tmp_path, "--all-pairs"), mgc_json("compare", tmp_path)
    assert every["tests"] == best["tests"] == 6 and best["pairs"] == every["pairs"][:3]
    pairs = sorted(every["pairs"], key=lambda pair: pair["p"])
    expected = np.maximum.accumulate([min(1, (6 - rank) * pair["p"]) for rank, pair in enumerate(pairs)])
    assert [pair["corrected_p"] for pair in pairs] == pytest.approx(expected)
    assert pairs[0]["significant"] and "depth=1" in pairs[0]["b"]


def test_the_temperature_is_fitted_on_validation_and_lowers_the_error(tmp_path):
    entry = train(tmp_path, "a", blobs(1800), "--head", "logreg:c=0.001")
    for index, (fold, stored) in enumerate(zip(entry["folds"], read_folds(tmp_path / "a"), strict=True)):
        logs = np.log(load_file(tmp_path / "a" / fold["folder"] / "validation.safetensors")["probabilities"])
        truth = {
            side: np.array([int(track["label"][1]) for track in stored[side]])
            for side in ("validation", "test")
        }

        def excess(temperature, logs=logs, truth=truth):
            hits = (logs.argmax(1) == truth["validation"]).sum()
            return special.softmax(logs / temperature, 1).max(1).mean() - (hits + 0.5) / (len(logs) + 1)

        best = optimize.brentq(excess, 0.05, 20)
        assert fold["validation"]["temperature"] == pytest.approx(best, rel=0.01)
        tested = special.softmax(np.log(stored["probabilities"]) / fold["validation"]["temperature"], 1)
        gaps = np.bincount(
            (tested.max(1) * 15).astype(int), tested.max(1) - (tested.argmax(1) == truth["test"])
        )
        assert entry["calibration"]["calibrated_error"]["folds"][index] == pytest.approx(
            abs(gaps).sum() / len(tested), abs=1e-3
        )
    assert entry["calibration"]["calibrated_error"]["mean"] < entry["calibration"]["error"]["mean"] / 3
