"""The classical heads, against scikit-learn and XGBoost on mgc's own folds."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import top_k_accuracy_score

from helpers import blobs, contents, entries_of, mgc, mgc_json, read_csv, read_folds, refusal, write_csv
from reference_classical import TableRun

HEADS = ["logreg", "knn", "svm", "naive-bayes", "tree", "forest:trees=20", "xgboost:rounds=10"]
HEADS += ["mlp", "mlp:solver=lbfgs:widths=8:iterations=20", "ensemble:svm+mlp:widths=8+tree"]


def train(folder, rows, head, *flags, split="kfold:3"):
    table = write_csv(folder / "table.csv", rows)
    mgc("train", table, "--head", head, "--split", split, *flags, "--out", folder / "run")
    return folder / "run"


def accuracy_of(entry):
    return entry["track"]["sum"]["accuracy"]["mean"]


@pytest.mark.parametrize("genres", [2, 5])
@pytest.mark.parametrize(
    ("head", "tolerance"),
    [
        ("logreg", 5e-3),
        ("logreg:c=0.05", 5e-3),
        ("knn", 1e-6),
        ("KNN:k=2", 1e-6),
        ("naive-bayes", 1e-4),
        ("tree:depth=2", 1e-6),
        ("ensemble:logreg:c=1e+1+knn:k=3+naive-bayes", 5e-3),
    ],
)
def test_probabilities_are_scikit_learns(head, tolerance, genres, tmp_path):
    run = train(tmp_path, blobs(1800, genres), head)
    reference = TableRun(run)
    for index, fold in enumerate(read_folds(run)):
        expected = reference.fit(index).predict_proba(reference.examples(index, "test")[0])
        # Rounding may swap two neighbours, or move a row across a threshold.
        assert np.mean(np.abs(fold["probabilities"] - expected).max(1) > tolerance) < 0.005


@pytest.mark.parametrize(
    ("count", "genres", "head"), [(300, 5, "svm"), (300, 3, "svm:c=10,gamma=0.03"), (3300, 2, "svm")]
)
def test_the_svm_has_scikit_learns_decisions(count, genres, head, tmp_path):
    run = train(tmp_path, blobs(count, genres), head)
    reference, fold = TableRun(run), read_folds(run)[0]
    decisions = reference.fit(0).decision_function(reference.examples(0, "test")[0])
    if genres == 2:
        assert np.mean(fold["probabilities"].argmax(1) != (decisions > 0)) < 0.003
    else:
        assert np.mean(np.abs(fold["probabilities"] - softmax(decisions, 1)).max(1) > 2e-3) < 0.03


def test_the_svm_learns_from_a_sample(tmp_path):
    run = train(tmp_path, blobs(900), "svm:rows=100")
    assert all(len(fold["head"]["vectors"]) <= 104 for fold in read_folds(run))
    assert accuracy_of(TableRun(run).entry) > 0.7


@pytest.mark.parametrize("head", ["tree", "forest", "xgboost", "mlp:solver=lbfgs:widths=20x10:alpha=3"])
def test_accuracy_is_close_where_chance_has_a_part(head, tmp_path):
    reference = TableRun(train(tmp_path, blobs(1500, 6), head))
    assert 0.4 < accuracy_of(reference.entry) < 0.95
    assert accuracy_of(reference.entry) == pytest.approx(
        np.mean([reference.accuracy(fold) for fold in range(3)]), abs=0.02
    )


@pytest.mark.parametrize(
    ("head", "points"),
    [
        ("logreg", 1),
        ("knn:k=3", 1),
        ("svm", 1),
        ("naive-bayes", 1),
        ("tree", 2),
        ("forest:trees=50:depth=10", 2),
    ],
)
def test_the_gtzan_table(head, points, real_data, tmp_path):
    table = real_data / "tables/features_30_sec.csv"
    mgc("train", table, "--drop", "length", "--head", head, "--split", "kfold:10x3", "--out", tmp_path)
    reference = TableRun(tmp_path)
    assert reference.values.shape == (1000, 57)
    expected = np.mean([reference.accuracy(fold) for fold in range(30)])
    assert accuracy_of(reference.entry) == pytest.approx(expected, abs=points / 100)


def scaled_test_rows(run):
    fold = read_folds(run)[0]
    rows = TableRun(run).examples(0, "test")[0].astype("f4")
    return fold, (rows - fold["head"]["scaler.shift"]) * fold["head"]["scaler.factor"]


def test_xgboost_opens_the_stored_model(tmp_path):
    fold, rows = scaled_test_rows(train(tmp_path, blobs(), "xgboost:rounds=5"))
    xgboost = pytest.importorskip("xgboost")
    booster = xgboost.Booster(model_file=bytearray(fold["head"]["model"]))
    np.testing.assert_allclose(booster.predict(xgboost.DMatrix(rows)), fold["probabilities"], atol=1e-5)


def test_a_stored_tree_is_as_the_docs_describe_it(tmp_path):
    fold, rows = scaled_test_rows(train(tmp_path, blobs(), "tree"))
    nodes, shares = fold["head"]["nodes"], fold["head"]["shares"]
    for row, probabilities in zip(rows, fold["probabilities"], strict=True):
        column, threshold, after = nodes[0]
        while column >= 0:
            column, threshold, after = nodes[int(after) + (row[int(column)] > threshold)]
        leaf = shares[int(after) : int(after - column)]
        assert probabilities[leaf[:, 0].astype(int)].sum() == pytest.approx(leaf[:, 1].sum()) == 1


@pytest.mark.parametrize("head", HEADS)
def test_nothing_is_fitted_on_test_rows_or_depends_on_the_threads(head, tmp_path):
    rows = [row | {"split": "test" if index % 5 == 0 else "train"} for index, row in enumerate(blobs())]
    rows[1]["x2"] = rows[5]["x2"] = ""
    changed = [row | {"x0": row["x0"] * 50, "genre": "g0"} if row["split"] == "test" else row for row in rows]
    heads = []
    for name, table, threads in [("a", rows, 1), ("b", changed, 2)]:
        (tmp_path / name).mkdir()
        run = train(
            tmp_path / name,
            table,
            head,
            "--taxonomy",
            3,
            "--epochs",
            3,
            "--threads",
            threads,
            split="official",
        )
        heads.append(list(contents(run, "head.safetensors").values()))
    assert heads[0] == heads[1]


@pytest.mark.parametrize("head", ["logreg", "knn", "svm"])
def test_libtorchs_own_operations_give_the_same(head, tmp_path):
    table = write_csv(tmp_path / "t.csv", blobs())
    for name in ("", "libtorch"):
        mgc("train", table, "--head", head, "--out", tmp_path / f"run{name}", env={"MGC_KERNELS": name})
    for ours, theirs in zip(read_folds(tmp_path / "run"), read_folds(tmp_path / "runlibtorch"), strict=True):
        assert np.mean(np.abs(ours["probabilities"] - theirs["probabilities"]).max(1) > 5e-3) < 0.03


def test_no_member_learns_from_the_tracks_that_validate(tmp_path):
    run = train(tmp_path, blobs(), "ensemble:mlp+knn", "--epochs", 2, split="holdout:80/20")
    fold = read_folds(run)[0]
    assert len(fold["train"]) == len(fold["head"]["member.1.rows"]) < 192


def test_settings_for_adam_change_nothing_for_other_heads(tmp_path):
    run = train(tmp_path, blobs(), "svm")
    train(tmp_path, blobs(), "svm", "--epochs", 7, "--double-softmax")
    assert len(list((run / "heads").iterdir())) == 1 and "softmax" not in mgc("report", run).stdout


def test_top_k_and_repeats(tmp_path):
    run = train(tmp_path, blobs(300, 6), "logreg", split="kfold:3x2")
    reference = TableRun(run)
    for k in (1, 2, 5):
        expected = [
            top_k_accuracy_score(reference.examples(index, "test")[1], fold["probabilities"], k=k)
            for index, fold in enumerate(read_folds(run))
        ]
        assert reference.entry["top_k"]["sum"][str(k)]["folds"] == pytest.approx(expected)
    predictions = read_csv(run / "predictions.csv")
    assert len({(row["track"], row["repeat"]) for row in predictions}) == len(predictions) == 600
    assert {(row["repeat"], row["fold"]) for row in predictions} == {(r, f) for r in "12" for f in "123"}
    assert entries_of(mgc_json("aggregate", run)) == [reference.entry]
    printed = mgc("aggregate", run, "--top-k", 2).stdout
    assert "top-2" in printed and f"{100 * reference.entry['top_k']['sum']['2']['mean']:.1f} ±" in printed


@pytest.mark.parametrize("pool", ["mean", "meanstd"])
def test_pooling_equals_a_table_of_the_pooled_rows(pool, tmp_path):
    random, rows = np.random.default_rng(0), []
    for index in range(40):
        frames = random.normal(100 + index % 2 / 4, 1 + index % 2, (1 + index, 3)).astype("f4")
        np.save(tmp_path / f"t{index:02}", frames)
        values = [*frames.mean(0, "f8"), *(frames.std(0, "f8") if pool == "meanstd" else [])]
        rows.append(
            {"track": f"t{index:02}", "label": index % 2} | {f"x{at}": x for at, x in enumerate(values)}
        )
    labels = write_csv(tmp_path / "labels.csv", rows)
    flags = ["--head", "naive-bayes", "--split", "kfold:4"]
    entry = mgc_json("train", tmp_path, "--pool", pool, *flags, "--out", tmp_path / ".pooled")["results"][0]
    mgc("train", labels, *flags, "--out", tmp_path / ".table")
    assert entry["segment"]["accuracy"] is None
    for ours, theirs in zip(read_folds(tmp_path / ".pooled"), read_folds(tmp_path / ".table"), strict=True):
        np.testing.assert_allclose(ours["probabilities"], theirs["probabilities"], atol=1e-4)
    assert "Segments" not in mgc("report", tmp_path / ".pooled", "--format", "html").stdout


def test_a_head_that_cannot_cope_with_the_frames_names_pool(tmp_path):
    for index in range(12):
        np.save(tmp_path / f"t{index}", np.random.default_rng(index).random((100_000, 2), "f4"))
    write_csv(tmp_path / "labels.csv", [{"track": f"t{index}", "label": index % 2} for index in range(12)])
    for head in ("svm", "knn", "ensemble"):
        assert "--pool" in refusal("train", tmp_path, "--head", head, "--out", tmp_path / ".run")
    for flags in (["--head", "naive-bayes"], ["--head", "svm", "--pool", "mean"]):
        mgc("train", tmp_path, *flags, "--out", tmp_path / ".run")


@pytest.mark.parametrize(
    ("head", "words"),
    [
        ("boost", "ensemble, finetune, forest"),
        ("forest:tree=5", "It takes depth=0:trees=100"),
        ("knn:3", "It takes k=5"),
        ("knn:k=0", "k must be a whole number from 1"),
        ("knn:k=1:k=2", "k twice"),
        ("knn:k=500", "only 80 rows"),
        ("svm:c=nan", "c must be a number"),
        ("mlp:widths=8x", "like 256x128x64"),
        ("mlp:solver=sgd", "adam or lbfgs"),
        ("ensemble:svm", "must join 2"),
        ("ensemble:svm+boost", "the head boost is unknown"),
    ],
)
def test_a_wrong_head_is_explained(head, words, tmp_path):
    assert words in refusal(
        "train", write_csv(tmp_path / "t.csv", blobs()), "--head", head, "--out", tmp_path / "run"
    )
