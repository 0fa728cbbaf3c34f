"""Figures say what they are."""

import re

import numpy as np
import pytest
from sklearn import metrics

from helpers import accuracy_of, blobs, mgc, mgc_json, read_csv, refusal, write_csv, write_tones


def test_every_summary_gives_the_numbers_of_tracks(tmp_path):
    table, sizes = write_csv(tmp_path / "t.csv", blobs(200)), "120 training, 20 validation and 60 test tracks"
    flags = ["--head", "knn", "--split", "holdout:60/10/30"]
    assert sizes in mgc("train", table, *flags, "--out", tmp_path / "run").stdout
    assert (
        sizes in mgc("sweep", "--data", table, "--model", "table", *flags, "--out", tmp_path / "sweep").stdout
    )
    assert sizes in mgc("aggregate", tmp_path / "run").stdout
    for form in ("text", "md", "latex", "html"):
        said = mgc("report", tmp_path / "run", "--format", form).stdout
        assert sizes in said and "majority baseline" not in said


def test_uneven_genres_get_the_baseline_macro_f1_and_those_never_predicted(tmp_path):
    random = np.random.default_rng(0)
    rows = [
        {"a": random.random(), "b": random.random(), "genre": genre}
        for genre in ["pop"] * 225 + ["ska"] * 45 + ["dub"] * 30
    ]
    said = mgc(
        "train", write_csv(tmp_path / "t.csv", rows), "--head", "logreg", "--out", tmp_path / "run"
    ).stdout
    predictions = read_csv(tmp_path / "run/predictions.csv")
    f1 = metrics.f1_score(*([row[key] for row in predictions] for key in ("label", "sum")), average="macro")
    for text in (said, mgc("report", tmp_path / "run").stdout):
        assert "always answers pop, scores 75.0" in text and "Never predicted: dub, ska." in text
        assert "macro f1" in text.lower()
        assert float(re.findall(r"([\d.]+) ±", text)[1]) == pytest.approx(100 * f1, abs=0.06)


def test_compare_refuses_other_folds_and_names_the_difference(tmp_path):
    table = write_csv(tmp_path / "t.csv", blobs(300))
    for name, flags in {
        "thirds": [],
        "seed": ["--seed", 1],
        "three": ["--split", "kfold:3"],
        "ten": ["--split", "kfold:10"],
        "held-out": ["--split", "kfold:10", "--validate"],
    }.items():
        mgc("train", table, "--head", "svm", *flags, "--out", tmp_path / name)
    for other, words in [
        ("ten", "kfold:10 with seed 0 (10 folds of 270"),
        ("seed", "seed 1"),
        ("three", "3 folds of 200"),
    ]:
        message = refusal("compare", tmp_path / "thirds", tmp_path / other)
        assert "3fold with seed 0 (3 folds of 100 training tracks)" in message and words in message
    assert (
        "The folds differ"
        in mgc("compare", tmp_path / "thirds", tmp_path / "ten", "--different-folds").stdout
    )
    assert mgc_json("compare", tmp_path / "ten", tmp_path / "held-out")["pairs"][0]["same_folds"]


def test_in_a_sweep_only_rows_of_the_same_folds_meet(tmp_path):
    flags = ["--model", "table", "--head", "svm,knn", "--split", "3fold,kfold:5", "--out", tmp_path / "sweep"]
    mgc("sweep", "--data", write_csv(tmp_path / "t.csv", blobs()), *flags)
    assert mgc_json("compare", tmp_path / "sweep", "--all-pairs")["tests"] == 2


@pytest.mark.parametrize("head", ["svm", "knn"])
@pytest.mark.parametrize("groups", ["auto", "none"])
def test_a_temperature_does_not_raise_the_error_on_the_gtzan_table(head, groups, real_data, tmp_path):
    table = real_data / "tables/features_30_sec.csv"
    errors = mgc_json("train", table, "--head", head, "--groups", groups, "--out", tmp_path)["results"][0][
        "calibration"
    ]
    assert errors["calibrated_error"]["mean"] <= errors["error"]["mean"]


def test_run_says_when_it_took_the_last_layer(model, tmp_path):
    run = ["run", write_tones(tmp_path / "data", 3), "--epochs", 1, "--out", tmp_path / "run", "--model"]
    assert re.search("last layer.*mgc probe", mgc(*run, model).stdout)
    assert mgc_json(*run, model)["config"]["layers"] == "final"
    for flags in ([model, "--layers", "final"], ["handcrafted"]):
        done = mgc(*run, *flags)
        assert "last layer" not in done.stdout + done.stderr


def write_embeddings(folder, values_of):
    for index in range(90):
        np.save(folder / f"{index}.npy", np.float32(values_of(index)))
    write_csv(folder / "labels.csv", [{"track": index, "label": index % 3} for index in range(90)])
    return ["train", folder, "--out", folder / "run"]


def test_embeddings_on_any_scale_are_learnt(tmp_path):
    random = np.random.default_rng(0)
    offsets = [[3e5, 0, 0, 0], [3e5, 3, 0, 0], [3e5, 0, 3, 0]]
    train = write_embeddings(tmp_path, lambda index: random.standard_normal((10, 4)) + offsets[index % 3])
    assert accuracy_of(mgc_json(*train)) > 0.95


@pytest.mark.parametrize("rows", [lambda index: 3, lambda index: 1 + index], ids=["one length", "many"])
def test_equal_features_are_an_error(rows, tmp_path):
    assert "equal, so there is nothing to learn" in refusal(
        *write_embeddings(tmp_path, lambda index: np.ones((rows(index), 4)))
    )
    table = write_csv(
        tmp_path / "t.csv", [{"id": f"t{index}", "x": 1, "genre": index % 2} for index in range(20)]
    )
    assert "equal, so there is nothing to learn" in refusal("train", table, "--out", tmp_path / "run")


def test_huge_values_give_each_head_a_result_or_an_error(tmp_path):
    table = write_csv(tmp_path / "t.csv", [row | {"x0": row["x0"] * 1e21} for row in blobs(60, 3)])
    heads = "svm,knn,logreg,naive-bayes,tree,forest,xgboost,mlp"
    flags = ["--data", table, "--model", "table", "--head", heads, "--out", tmp_path / "sweep"]
    results = mgc_json("sweep", *flags, "--scale", "none", code=2)
    errors = {job["head"]: job["error"] for job in results["unfinished"]}
    assert {"svm", "knn"} <= set(errors) and "tree" not in errors
    assert all("scale" in error.lower() for error in errors.values())
    assert mgc_json("sweep", *flags)["unfinished"] == []
