"""Merged genres, against SciPy; and several genres to a track, against scikit-learn."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer, StandardScaler

from helpers import blobs, entries_of, mgc, mgc_json, read_csv, read_folds, refusal, write_csv, write_genres
from reference_classical import TableRun

GENRES = ["folk", "jazz", "pop", "rock"]


def test_each_fold_merges_by_wards_tree_of_its_training_rows(tmp_path):
    rows, run = [row | {"genre": f"<{row['genre']}&>"} for row in blobs(360, 12, 3)], tmp_path / "run"
    table, genre_of = write_csv(tmp_path / "t.csv", rows), {row["track_id"]: row["genre"] for row in rows}
    entry = mgc_json("train", table, "--head", "logreg", "--taxonomy", 5, "--out", run)["results"][0]
    reference = TableRun(run)
    for index, fold in enumerate(read_folds(run)):
        values = StandardScaler().fit_transform(reference.examples(index, "train")[0])
        labels, genres = (
            np.array([genre_of[track["id"]] for track in fold["train"]]),
            fold["taxonomy"]["genres"],
        )
        tree = linkage([values[labels == genre].mean(0) for genre in genres], "ward")
        np.testing.assert_allclose(fold["taxonomy"]["merges"], tree, rtol=1e-4)
        clusters = fcluster(tree, 5, "maxclust")
        assert fold["classes"] == sorted(
            " + ".join(np.array(genres)[clusters == number]) for number in range(1, 6)
        )
        assert all(genre_of[track["id"]] in track["label"].split(" + ") for track in fold["test"])
        assert entry["track"]["sum"]["accuracy"]["folds"][index] == pytest.approx(
            reference.accuracy(index), abs=0.01
        )
    assert len(entry["classes"]) > 5  # the folds disagree
    assert "merged into 5 classes" in mgc("report", run, "--format", "html").stdout
    drawn = [text.text for text in ElementTree.parse(next(run.glob("plots/taxonomy*"))).findall("{*}text")]
    assert set(genres) <= set(drawn)
    assert "only 12 genres" in refusal("train", table, "--taxonomy", 13, "--out", run)


def test_every_head_gets_the_same_taxonomy(tmp_path):
    flags = [
        "--model",
        "table",
        "--heads",
        "mlp,knn",
        "--taxonomy",
        5,
        "--split",
        "holdout:80/20",
        "--epochs",
        1,
    ]
    first, second = entries_of(
        mgc_json(
            "sweep",
            "--data",
            write_csv(tmp_path / "t.csv", blobs(240, 12)),
            *flags,
            "--out",
            tmp_path / "out",
        )
    )
    assert first["folds"][0]["validation_tracks"] > second["folds"][0]["validation_tracks"]
    assert first["folds"][0]["taxonomy"] == second["folds"][0]["taxonomy"]


@pytest.fixture(scope="module")
def tagged():
    """Each genre follows a column of its own."""
    values = np.random.default_rng(0).standard_normal((600, 5)).round(4)
    truth = (values[:, :4] > 0.4) | (values[:, :4] == values[:, :4].max(1, keepdims=True))
    return [
        {"id": f"t{index:03}"}
        | {f"x{at}": x for at, x in enumerate(row)}
        | {"genre": "|".join(np.array(GENRES)[own])}
        for index, (row, own) in enumerate(zip(values, truth, strict=True))
    ]


def train_tagged(rows, folder, *flags):
    folder.mkdir(exist_ok=True)
    table = write_csv(folder / "t.csv", rows)
    return mgc_json("train", table, "--multi-label", "--split", "kfold:3", *flags, "--out", folder)[
        "results"
    ][0]


def test_multi_label_probabilities_and_figures_are_scikit_learns(tagged, tmp_path):
    entry, reference = train_tagged(tagged, tmp_path, "--head", "logreg:c=0.1"), TableRun(tmp_path)
    binariser = MultiLabelBinarizer(classes=GENRES).fit([])
    chosen = {row["track"]: row["genres"].split(";") for row in read_csv(tmp_path / "predictions.csv")}
    for index, fold in enumerate(read_folds(tmp_path)):
        train, test = (
            reference.values[[reference.rows[track["id"]] for track in fold[role]]]
            for role in ("train", "test")
        )
        known, truth = (
            binariser.transform(track["labels"] for track in fold[role]) for role in ("train", "test")
        )
        scaler, scores = StandardScaler().fit(train), fold["probabilities"]
        model = OneVsRestClassifier(LogisticRegression(C=0.1)).fit(scaler.transform(train), known)
        np.testing.assert_allclose(scores, model.predict_proba(scaler.transform(test)), atol=5e-3)
        guess = (scores > 0.5) | (scores == scores.max(1, keepdims=True))
        assert np.array_equal(guess, binariser.transform(chosen[track["id"]] for track in fold["test"]))
        expected = {
            "subset_accuracy": metrics.accuracy_score(truth, guess),
            "micro_f1": metrics.f1_score(truth, guess, average="micro"),
            "macro_f1": metrics.f1_score(truth, guess, average="macro"),
            "ranking_precision": metrics.label_ranking_average_precision_score(truth, scores),
        }
        assert {key: entry["multi_label"][key]["folds"][index] for key in expected} == pytest.approx(expected)
    assert re.search("Exact set.*Micro F1", mgc("report", tmp_path, "--format", "html").stdout)


@pytest.mark.parametrize(
    "head", ["knn", "svm", "naive-bayes", "tree", "forest", "xgboost", "mlp", "ensemble"]
)
def test_every_head_learns_several_genres(head, tagged, tmp_path):
    entry = train_tagged(tagged, tmp_path, "--head", head, "--batch-size", 50, "--epochs", 30)
    # One genre for each track could reach 0.8 at most.
    assert entry["multi_label"]["micro_f1"]["mean"] > 0.82


def test_a_list_in_a_cell_and_a_row_for_each_genre_are_the_same(tagged, tmp_path):
    forms = [
        [row | {"genre": genre} for row in tagged for genre in row["genre"].split("|")],
        [row | {"genre": str(row["genre"].split("|")[::-1])} for row in tagged],
        [row | {"genre": row["genre"].replace("|", "; ")} for row in tagged],
    ]
    found = [train_tagged(rows, tmp_path / str(at), "--head", "knn") for at, rows in enumerate(forms)]
    assert all(entry["classes"] == GENRES for entry in found)
    assert len({entry["multi_label"]["micro_f1"]["mean"] for entry in found}) == 1


def test_multi_label_keeps_every_clip_of_a_track(tagged, tmp_path):
    rows = [
        row | {"x4": clip + 0.5, "genre": genre}
        for row in tagged
        for genre in row["genre"].split("|")
        for clip in range(2)
    ]
    train_tagged(rows, tmp_path, "--head", "knn")
    predictions = read_csv(tmp_path / "predictions.csv")
    assert [row["label"] for row in predictions] == [
        row["genre"].replace("|", ";") for row in tagged for _ in range(2)
    ]


def test_a_manifest_of_audio_may_list_several_genres(model, tmp_path):
    files = sorted(write_genres(tmp_path / "data", 6).rglob("*.wav"))
    rows = [
        {"path": path, "label": path.parent.name + ";Live" * (index % 2)} for index, path in enumerate(files)
    ]
    flags = ["--model", model, "--epochs", 2, "--out", tmp_path / "out"]
    for several, classes in [([], 4), (["--multi-label"], 3)]:
        entry = mgc_json("sweep", "--data", write_csv(tmp_path / "list.csv", rows), *flags, *several)[
            "results"
        ][0]
        assert len(entry["classes"]) == classes and ("multi_label" in entry) == bool(several)


def test_a_tables_untagged_rows_stay(tmp_path):
    rows = [row | {"genre": "[]" if row["genre"] == "g0" else row["genre"]} for row in blobs()]
    table = write_csv(tmp_path / "table.csv", rows)
    done = mgc("train", table, "--multi-label", "--head", "logreg", "--out", tmp_path / "run")
    assert "240 rows in 3 tags" in done.stderr
    assert [row["label"] for row in read_csv(tmp_path / "run/predictions.csv")].count("") == 60
