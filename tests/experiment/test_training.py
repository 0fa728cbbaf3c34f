import shutil
import statistics

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from sklearn import metrics

import reference_head
from helpers import ROOT, RULES, contents, entries_of, mgc, mgc_json, read_csv, read_json, write_csv

FLAGS = ["--epochs", 60, "--patience", 4, "--batch-size", 200, "--learning-rate", 0.003, "--scale", "none"]


@pytest.fixture(scope="module")
def embeddings(tmp_path_factory):
    """Overlapping genres of unequal sizes, in which each track has a character of its own."""
    folder, random = tmp_path_factory.mktemp("embeddings"), np.random.default_rng(0)
    centres = 0.45 * random.standard_normal((4, 12))
    labels = random.choice(4, 300, p=[0.35, 0.3, 0.2, 0.15])
    for index, label in enumerate(labels):
        character = centres[label] + 0.6 * random.standard_normal(12)
        np.save(
            folder / f"t{index:03}", (character + random.standard_normal((20 + index % 9, 12))).astype("f4")
        )
    write_labels(folder / "labels.csv", labels)
    return folder


def write_labels(path, labels):
    path.write_text(
        "track,label\n" + "".join(f"t{index:03},g{label}\n" for index, label in enumerate(labels))
    )


@pytest.fixture(scope="module")
def run(embeddings, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    mgc("train", embeddings, *FLAGS, "--out", out)
    return out


def entry_of(run):
    return read_json(run / "results.json")["results"][0]


def fold_folders(run):
    return [run / fold["folder"] for fold in entry_of(run)["folds"]]


def load_segments(embeddings, tracks):
    values = [torch.from_numpy(np.load(embeddings / f"{track['id']}.npy")) for track in tracks]
    return reference_head.Segments.of(values, [int(track["label"][1]) for track in tracks])


def test_metrics_match_scikit_learn(run):
    rows, entry = read_csv(run / "predictions.csv"), entry_of(run)
    assert list(rows[0]) == [
        "track",
        "label",
        "layer",
        "repeat",
        "fold",
        *RULES,
        "p_g0",
        "p_g1",
        "p_g2",
        "p_g3",
    ]
    assert len({row["track"] for row in rows}) == len(rows) == 300
    scores = {
        "accuracy": metrics.accuracy_score,
        "macro_f1": lambda *pair: metrics.f1_score(*pair, average="macro"),
        "weighted_f1": lambda *pair: metrics.f1_score(*pair, average="weighted"),
    }
    for rule in RULES:
        found = entry["track"][rule]

        def pairs(folds, rule=rule):
            return zip(*[(row["label"], row[rule]) for row in rows if row["fold"] in folds], strict=True)

        for name, score in scores.items():
            folds = [score(*pairs(fold)) for fold in "123"]
            assert found[name]["folds"] == pytest.approx(folds)
            assert (found[name]["mean"], found[name]["std"]) == pytest.approx(
                (statistics.mean(folds), statistics.stdev(folds))
            )
        assert found["confusion"] == metrics.confusion_matrix(*pairs("123")).tolist()
        table = [
            [found["per_genre"][genre][key] for genre in entry["classes"]]
            for key in ("precision", "recall", "f1", "support")
        ]
        np.testing.assert_allclose(table, metrics.precision_recall_fscore_support(*pairs("123")))


def test_the_saved_head_is_the_best_epochs_and_gives_the_saved_probabilities(run, embeddings):
    for index, folder in enumerate(fold_folders(run)):
        fold, head = read_json(folder / "fold.json"), reference_head.make_head(12, 4)
        head.load_state_dict(load_file(folder / "head.safetensors"))
        validation, test = (load_segments(embeddings, fold[role]) for role in ("validation", "test"))
        for role, segments in (("validation", validation), ("test", test)):
            stored = load_file(folder / f"{role}.safetensors")["probabilities"]
            torch.testing.assert_close(stored, reference_head.predict_logits(head, segments).softmax(1))
        assert entry_of(run)["segment"]["accuracy"]["folds"][index] == pytest.approx(
            metrics.accuracy_score(test.labels, stored.argmax(1))
        )
        losses = [epoch["validation_loss"] for epoch in fold["epochs"]]
        loss = torch.nn.functional.cross_entropy(
            reference_head.predict_logits(head, validation), validation.labels
        )
        accuracies = [epoch["validation_accuracy"] for epoch in fold["epochs"]]
        kept = fold["best_epoch"] - 1
        assert float(loss) == pytest.approx(losses[kept], rel=1e-5) and accuracies[kept] == max(accuracies)
        assert len(losses) == max(kept, losses.index(min(losses))) + 1 + 4 < 60


@pytest.mark.parametrize("kernels", ["", "libtorch"])
def test_label_smoothing_bounds_the_confidence(kernels, tmp_path):
    for index in range(18):
        np.save(tmp_path / f"{index}.npy", np.float32(np.eye(2)[[index % 2] * 50] + 1e-3 * index))
    write_csv(tmp_path / "labels.csv", [{"track": index, "label": index % 2} for index in range(18)])
    head = ["--head", "mlp:smoothing=0.4", "--dropout", 0, "--patience", 200, "--out", tmp_path / "run"]
    mgc("train", tmp_path, *head, env={"MGC_KERNELS": kernels})
    last = read_json(fold_folders(tmp_path / "run")[0] / "fold.json")["epochs"][-1]
    assert last["train_loss"] == pytest.approx(-0.8 * np.log(0.8) - 0.2 * np.log(0.2), abs=1e-3)
    assert last["validation_loss"] == pytest.approx(-np.log(0.8), abs=0.01)


@pytest.mark.parametrize("kernels", ["", "libtorch"])
def test_agrees_with_plain_pytorch(kernels, embeddings, tmp_path):
    mgc("train", embeddings, *FLAGS, "--out", tmp_path, env={"MGC_KERNELS": kernels})
    entry, accuracies = entry_of(tmp_path), []
    torch.manual_seed(0)
    for folder in fold_folders(tmp_path) * 2:
        fold = read_json(folder / "fold.json")
        train, validation, test = (
            load_segments(embeddings, fold[role]) for role in ("train", "validation", "test")
        )
        head = reference_head.fit(train, validation, 4, entry["head_settings"])
        accuracies.append(
            metrics.accuracy_score(test.labels, reference_head.predict_logits(head, test).argmax(1))
        )
    assert statistics.mean(accuracies) > 0.5
    assert entry["segment"]["accuracy"]["mean"] == pytest.approx(statistics.mean(accuracies), abs=0.015)


def test_shuffled_labels_give_chance(run, embeddings, tmp_path):
    write_labels(tmp_path / "labels.csv", np.random.default_rng(1).permutation(300) % 4)
    results = mgc_json("train", embeddings, "--labels", tmp_path / "labels.csv", *FLAGS, "--out", tmp_path)
    assert results["results"][0]["track"]["sum"]["accuracy"]["mean"] == pytest.approx(0.25, abs=0.07)
    assert entry_of(run)["track"]["sum"]["accuracy"]["mean"] > 0.6


def test_test_labels_reach_no_head(run, embeddings, tmp_path):
    rows = read_csv(run / "predictions.csv")
    (tmp_path / "folds.csv").write_text(
        "Track;Fold\n" + "".join(f"{row['track']}.wav;{row['fold']}\n" for row in rows)
    )
    # The first rotation tests the third fold.
    write_labels(tmp_path / "labels.csv", [(int(row["label"][1]) + (row["fold"] == "3")) % 4 for row in rows])
    heads = []
    for index, labels in enumerate([embeddings / "labels.csv", tmp_path / "labels.csv"]):
        out = tmp_path / str(index)
        mgc("train", embeddings, "--labels", labels, "--split", tmp_path / "folds.csv", *FLAGS, "--out", out)
        heads.append([contents(folder) for folder in fold_folders(out)])
    assert heads[0][0] == heads[1][0] and heads[0][2] != heads[1][2]


def test_a_run_repeats_from_its_results_on_any_threads_and_follows_the_seed(run, tmp_path):
    mgc("train", "--config", run / "results.json", "--threads", 1, "--out", tmp_path / "same")
    assert contents(tmp_path / "same") == contents(run)
    mgc("train", "--config", run / "results.json", "--seed", 1, "--out", tmp_path / "other")
    assert not set(contents(tmp_path / "other").values()) & set(contents(run).values())


def test_finished_folds_are_kept_and_other_settings_do_not_reuse_them(run, embeddings, tmp_path):
    out = shutil.copytree(run, tmp_path / "run")
    (fold_folders(out)[1] / "fold.json").unlink()
    assert "training 1 fold " in mgc("train", embeddings, *FLAGS, "--out", out).stderr
    assert contents(out) == contents(run)
    assert "training 3 folds" in mgc("train", embeddings, *FLAGS, "--dropout", 0.1, "--out", out).stderr


def test_run_equals_extract_then_train_for_each_layer(model, tmp_path):
    mgc("synth", "--out", tmp_path / "data", "--seconds", 2)
    shared = ["--model", model, "--layers", "1,final"]
    printed = mgc("run", tmp_path / "data", *shared, *FLAGS, "--out", tmp_path / "one").stdout
    mgc("extract", tmp_path / "data", *shared, "--out", tmp_path / "store")
    assert mgc("train", tmp_path / "store", *FLAGS, "--out", tmp_path / "two").stdout == printed
    assert mgc("aggregate", tmp_path / "two").stdout == printed
    assert read_csv(tmp_path / "one/predictions.csv") == read_csv(tmp_path / "two/predictions.csv")

    results = read_json(tmp_path / "one/results.json")
    assert [entry["layer"] for entry in entries_of(results)] == ["1", "final"]
    accuracy = results["results"][0]["track"]["sum"]["accuracy"]
    assert accuracy["mean"] > 0.6
    assert f"{100 * accuracy['mean']:.1f} ± {100 * accuracy['std']:.1f}" in printed
    expected = reference_head.cross_validate(tmp_path / "one", seed=0)["segment"]
    assert results["results"][0]["segment"]["accuracy"]["mean"] == pytest.approx(
        statistics.mean(expected), abs=0.08
    )


def test_the_paper_split_is_the_published_one(tmp_path):
    published = {row["track"]: int(row["fold"]) for row in read_csv(ROOT / "configs/paper_folds.csv")}
    for index, track in enumerate(published):
        np.save(tmp_path / f"{track}.npy", np.float32([index, 1]))
    (tmp_path / "labels.csv").write_text(
        "track,label\n" + "".join(f"{name},{name.split('.')[0]}\n" for name in published)
    )
    mgc("train", tmp_path, "--split", "paper", "--epochs", 1, "--out", tmp_path / "run")
    for folder, rotation in zip(
        fold_folders(tmp_path / "run"), [(1, 2, 3), (2, 3, 1), (3, 1, 2)], strict=True
    ):
        fold = read_json(folder / "fold.json")
        for role, number in zip(("train", "validation", "test"), rotation, strict=True):
            assert {track["id"] for track in fold[role]} == {
                name for name in published if published[name] == number
            }


def test_identical_recordings_of_gtzan_share_a_fold(real_data, model, tmp_path):
    by_content = {}
    for path in sorted((real_data / "gtzan-mp3").rglob("*.mp3")):
        by_content.setdefault(path.read_bytes(), []).append(path)
    pairs = [paths for paths in by_content.values() if len(paths) > 1]
    assert len(pairs) == 14
    rows = [f"{path},{index % 2}\n" for index, pair in enumerate(pairs) for path in pair]
    (tmp_path / "list.csv").write_text("path,label\n" + "".join(rows))
    mgc(
        "run",
        tmp_path / "list.csv",
        "--model",
        model,
        "--layers",
        0,
        "--epochs",
        1,
        "--out",
        tmp_path / "run",
    )
    folds = {row["track"].split("/")[-1]: row["fold"] for row in read_csv(tmp_path / "run/predictions.csv")}
    assert all(folds[first.stem] == folds[second.stem] for first, second in pairs)
