"""Choices are made on each fold's validation tracks, and on nothing else."""

import numpy as np
import pytest
from safetensors.numpy import load_file

from helpers import (
    RULES,
    blobs,
    entries_of,
    every_family,
    mgc,
    mgc_json,
    read_csv,
    read_json,
    selection_of,
    write_csv,
    write_genres,
    write_tones,
)


def test_each_fold_takes_what_validates_best(model, tmp_path):
    data = write_genres(tmp_path / "data", 18)
    flags = ["--model", model, "--layers", "0-2", "--head", "mlp,logreg", "--epochs", 2]
    results = mgc_json("sweep", "--data", data, *flags, "--out", tmp_path / "sweep")
    selected, entries = selection_of(results), entries_of(results)
    assert selected["candidates"] == 6 and set(entries[0]) <= set(selected)
    for index, fold in enumerate(selected["folds"]):
        for entry in entries:
            folder = tmp_path / "sweep" / entry["folds"][index]["folder"]
            tracks = read_json(folder / "fold.json")["validation"]
            sums = (
                load_file(folder / "validation.safetensors")["probabilities"]
                .reshape(len(tracks), -1, 2)
                .sum(1)
            )
            right = np.mean(sums.argmax(1) == [track["label"] == "rock" for track in tracks])
            assert entry["folds"][index]["validation"]["accuracy"]["sum"] == pytest.approx(right)
        best = max(
            entry["folds"][index]["validation"]["accuracy"][rule] for entry in entries for rule in RULES
        )
        assert fold["validation"]["accuracy"][fold["rule"]] == best
        (chosen,) = [entry for entry in entries if entry["run"] == fold["run"]]
        assert (
            selected["track"]["selected"]["accuracy"]["folds"][index]
            == chosen["track"][fold["rule"]]["accuracy"]["folds"][index]
        )
    mean = selected["track"]["selected"]["accuracy"]["mean"]
    assert (
        f"Test accuracy with the row chosen on validation: {100 * mean:.1f}"
        in mgc("report", tmp_path / "sweep").stdout
    )
    (pair,) = mgc_json("compare", tmp_path / "sweep", tmp_path / "sweep", "--selected")["pairs"]
    assert pair["accuracy_a"] == pytest.approx(mean)


def test_nothing_is_selected_without_validation_tracks(tmp_path):
    table = write_csv(tmp_path / "t.csv", blobs())
    flags = [
        "sweep",
        "--data",
        table,
        "--model",
        "table",
        "--head",
        "svm,mlp",
        "--epochs",
        2,
        "--split",
        "kfold:3",
    ]
    assert len(mgc_json(*flags, "--out", tmp_path / "a")["results"]) == 2
    assert selection_of(mgc_json(*flags, "--validate", "--out", tmp_path / "b"))["candidates"] == 2


@pytest.mark.parametrize("family", every_family(""))
def test_a_folds_test_labels_change_no_prediction_and_no_choice_in_it(family, model, tmp_path):
    files = sorted(write_tones(tmp_path / "data").glob("*/*"), key=lambda file: file.name)
    split = write_csv(
        tmp_path / "split.csv", [{"track": file.stem, "fold": index // 6} for index, file in enumerate(files)]
    )

    def first_fold(name, relabel):
        rows = [
            {"path": file, "label": files[index - relabel * (index >= 12)].parent.name}
            for index, file in enumerate(files)
        ]
        flags = [
            *every_family(model)[family],
            "--epochs",
            3,
            "--split",
            split,
            "--features",
            tmp_path / "store",
        ]
        results = mgc_json(
            "run", write_csv(tmp_path / "data/list.csv", rows), *flags, "--out", tmp_path / name
        )
        folds = [entry["folds"][0] for entry in results["results"]]
        files_of = [
            (tmp_path / name / fold["folder"] / f"{part}.safetensors").read_bytes()
            for fold in folds
            for part in ("head", "test")
        ]
        choices = [
            {key: value for key, value in fold.items() if key not in ("folder", "seconds")} for fold in folds
        ]
        rows = [row for row in read_csv(tmp_path / name / "predictions.csv") if row["fold"] == "1"]
        return [row.pop("label") for row in rows], (files_of, choices, rows)

    (labels, before), (others, after) = first_fold("a", 0), first_fold("b", 1)
    assert labels != others and before == after
