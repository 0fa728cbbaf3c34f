"""ROC-AUC and average precision, and the layouts of tagging datasets."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from helpers import entries_of, mgc, mgc_json, noise_song, read_csv, refusal, write_audio, write_csv

TAGS = ["calm", "drums", "rare", "singer"]


def areas(truth, scores):
    """Those of the tags that some tracks have and others lack."""
    known = truth.any(0) & ~truth.all(0)
    return [
        np.mean([score(*tag) for tag in zip(truth.T[known], scores.T[known], strict=True)])
        for score in (roc_auc_score, average_precision_score)
    ]


def write_segments(path, truth, scores):
    rows = [
        {"track": f"t{index}", "label": ";".join(np.array(TAGS)[own]), "fold": index % 2}
        | dict(zip(TAGS, row, strict=True))
        for index, (own, row) in enumerate(zip(truth, scores, strict=True))
    ]
    return write_csv(path, rows)


@pytest.mark.parametrize("seed", range(6))
def test_the_figures_are_scikit_learns_with_ties_rare_tags_and_untagged_tracks(seed, tmp_path):
    random = np.random.default_rng(seed)
    truth = random.random((80, 4)) < [0.3, 0.5, 0.02, 0.2]
    scores = np.round(truth + random.standard_normal(truth.shape), seed % 3)
    table = write_segments(tmp_path / "segments.csv", truth, scores)
    found = mgc_json("aggregate", table, "--multi-label")["results"][0]["multi_label"]
    expected = np.array([areas(truth[fold::2], scores[fold::2]) for fold in range(2)])
    assert found["roc_auc"]["folds"] == pytest.approx(expected[:, 0], abs=1e-12)
    assert found["average_precision"]["folds"] == pytest.approx(expected[:, 1], abs=1e-12)
    assert found["per_genre"]["drums"]["roc_auc"] == pytest.approx(
        np.mean([roc_auc_score(truth[fold::2, 1], scores[fold::2, 1]) for fold in range(2)])
    )


def test_the_interval_and_the_paired_test_agree_with_a_bootstrap(tmp_path):
    random = np.random.default_rng(0)
    truth = random.random((400, 4)) < 0.3
    first = truth + random.standard_normal(truth.shape)
    second = first + 0.7 * random.standard_normal(truth.shape)
    for name, scores in {"first": first, "second": second}.items():
        table = write_segments(tmp_path / f"{name}.csv", truth, scores)
        found = mgc_json("aggregate", table, "--multi-label", "--out", tmp_path / name)["results"][0]
    draws = np.array(
        [
            [roc_auc_score(truth[some], scores[some]) for scores in (first, second)]
            for some in random.integers(0, 400, (300, 400))
        ]
    )
    (pair,) = mgc_json("compare", tmp_path / "first", tmp_path / "second")["pairs"]
    assert pair["roc_auc_b"] == pytest.approx(found["multi_label"]["roc_auc"]["mean"]) and pair["significant"]
    assert np.ptp(found["multi_label"]["roc_auc"]["interval"]) == pytest.approx(3.92 * draws[:, 1].std(), 0.2)
    assert np.ptp(pair["interval"]) == pytest.approx(3.92 * np.diff(draws).std(), 0.25)


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """MagnaTagATune's layout, and its tags. Only one clip, which is tested, has `rare`."""
    folder, random = tmp_path_factory.mktemp("tagged"), np.random.default_rng(1)
    truth = random.random((48, 4)) < [0.3, 0.4, 0, 0.3]
    truth[47, 2] = True
    paths = [f"{index // 3:x}/clip{index}.mp3" for index in range(48)]
    for seed, path in enumerate(paths):
        write_audio(folder / path, noise_song(seed, 4000) * (1 + truth[seed, 1]))

    def write(name, rows):
        (folder / name).write_text("".join("\t".join(f'"{cell}"' for cell in row) + "\n" for row in rows))

    marks = [[index + 2, *map(int, truth[index]), path] for index, path in enumerate(paths)]
    write("annotations_final.csv", [["clip_id", *TAGS, "mp3_path"], *marks])
    artists = [[index + 2, f"Band {index // 3}", path] for index, path in enumerate(paths)]
    write("clip_info_final.csv", [["clip_id", "artist", "mp3_path"], *artists, [99, "No clip", ""]])
    return folder, {path.removesuffix(".mp3"): own for path, own in zip(paths, truth, strict=True)}


@pytest.mark.parametrize("head", ["logreg", "mlp", "svm", "search"])
def test_magnatagatune_is_read_as_published(head, clips, tmp_path):
    folder, truth = clips
    done = mgc(
        "run", folder, "--model", "handcrafted", "--head", head, "--split", "official", "--out", tmp_path
    )
    assert "48 tracks in 4 tags" in done.stderr and "ROC-AUC" in done.stdout and "ccuracy" not in done.stdout
    entry = mgc_json("aggregate", tmp_path)["results"][0]
    assert [entry["folds"][0][f"{role}_tracks"] for role in ("train", "validation", "test")] == [36, 3, 9]
    assert entry["relations"]["kept"]["artist_column"]["sets"] == 16
    rows = read_csv(tmp_path / "predictions.csv")
    assert "" in [row["label"] for row in rows]
    scores = np.array([[row[f"p_{tag}"] for tag in TAGS] for row in rows], float)
    found = [entry["multi_label"][key]["mean"] for key in ("roc_auc", "average_precision")]
    assert found == pytest.approx(areas(np.array([truth[row["track"]] for row in rows]), scores))
    assert scores[:, 2].max() < 0.5
    assert "rare" not in mgc_json("predict", tmp_path, folder / "0/clip0.mp3")["genres"]


def test_a_probe_of_tags_selects_and_ranks_by_roc_auc(clips, model, tmp_path):
    flags = ["--model", f"handcrafted,{model}", "--split", "3fold", "--top-tags", 2]
    results = mgc_json("probe", clips[0], *flags, "--out", tmp_path / "study")
    layers = [entry for entry in entries_of(results) if entry["name"] == "model"]
    assert len(layers[0]["classes"]) == 2 and results["dataset"]["tracks"] == 48
    for index, fold in enumerate(results["results"][-1]["folds"]):
        assert fold["validation"]["roc_auc"] == max(
            layer["folds"][index]["validation"]["roc_auc"] for layer in layers
        )
    rows = mgc_json("report", tmp_path / "study")["rows"]
    assert rows[0]["roc_auc_mean"] > rows[1]["roc_auc_mean"] and rows[1]["corrected_p"] > 0
    assert "ccuracy" not in (tmp_path / "study/report.html").read_text()


def test_a_search_names_its_roc_auc_and_a_taxonomy_gets_no_test_on_another_measure(clips, tmp_path):
    flags = ["--model", "handcrafted", "--top-tags", 3, "--head", "search:logreg:c=0.1/1"]
    fold = mgc_json("run", clips[0], *flags, "--out", tmp_path / "run")["results"][0]["folds"][0]
    search = fold["search"]
    assert max(search["validation_roc_auc"].values()) == fold["validation"]["roc_auc"]
    assert search["validation_accuracy"][search["chosen"]] == fold["validation"]["accuracy"]["sum"]
    merged = tmp_path / "merged"
    mgc("sweep", "--data", clips[0], *flags[:4], "--heads", "knn,logreg", "--taxonomy", 2, "--out", merged)
    assert "corrected_p" not in mgc_json("report", merged)["rows"][0]
    assert "mgc report" in mgc("report", merged, "--format", "html").stdout
    assert "has a taxonomy" in refusal("compare", merged)


def test_any_matrix_of_marks_is_read_and_a_stray_value_is_named(clips, tmp_path):
    folder, truth = clips
    rows = [
        {"": index, "File": folder / f"{track}.mp3", "fold": index % 2, "seconds": 0.25}
        | dict(zip(TAGS, [float(own[0]), bool(own[1]), int(own[2]), int(own[3])], strict=True))
        for index, (track, own) in enumerate(truth.items())
    ]
    run = [
        "run",
        tmp_path / "tags.csv",
        "--model",
        "handcrafted",
        "--head",
        "logreg",
        "--out",
        tmp_path / "run",
    ]
    write_csv(tmp_path / "tags.csv", rows)
    assert mgc_json(*run)["results"][0]["classes"] == TAGS
    found = {row["track"].split("/")[-1]: row["label"] for row in read_csv(tmp_path / "run/predictions.csv")}
    assert found == {track.split("/")[1]: ";".join(np.array(TAGS)[own]) for track, own in truth.items()}
    rows[5]["singer"] = "maybe"
    write_csv(tmp_path / "tags.csv", rows)
    assert "line 7, column singer" in refusal(*run)


def test_jamendos_lists_are_read_with_as_many_columns_as_tags(tmp_path):
    for first, side in enumerate(["train", "validation", "test"]):
        lines = ["TRACK_ID\tARTIST_ID\tALBUM_ID\tPATH\tDURATION\tTAGS"]
        for number in range(10 * first + 10, 10 * first + 16):
            tags = ["genre---pop", "genre---rock", "genre---ska"][number % 2 : 2 + number % 3]
            lines.append(
                "\t".join(
                    [f"track_{number}", f"artist_{number // 2}", "a", f"{number}/{number}.mp3", "1", *tags]
                )
            )
            write_audio(tmp_path / f"{number}/{number}.low.mp3", noise_song(number, 4000))
        (tmp_path / f"autotagging_genre-{side}.tsv").write_text("\r\n".join(lines))
    flags = ["--model", "handcrafted", "--head", "logreg", "--split", "official", "--out", tmp_path / "run"]
    (entry,) = mgc_json("run", tmp_path, *flags)["results"]
    assert {tag: own["support"] for tag, own in entry["multi_label"]["per_genre"].items()} == {
        "genre---pop": 3,
        "genre---rock": 6,
        "genre---ska": 4,
    }
    assert entry["relations"]["kept"]["artist_column"]["sets"] == 9
