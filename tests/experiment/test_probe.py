"""`mgc probe`, its protocols and its reports."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from helpers import entries_of, mgc, mgc_json, noise_song, read_csv, read_json, refusal, write_audio

GENRES = ["jazz", "pop", "rock"]
TRACKS = [f"{GENRES[index % 3]}/song{index:02}" for index in range(60)]
STRENGTHS = [0.001, 0.01, 0.1, 1]


def embedding(track, signal):
    """[layers, time, width], in which each layer shows the genre so clearly."""
    random = np.random.default_rng(int(track[-2:]))
    own = random.standard_normal((len(signal), 1, 6)) + 0.3 * random.standard_normal((len(signal), 5, 6))
    return (own + np.multiply.outer(signal, np.eye(6)[[GENRES.index(track.split("/")[0])]])).astype("float32")


@pytest.fixture(scope="module")
def place(tmp_path_factory, checkpoints):
    place = tmp_path_factory.mktemp("probe")
    shutil.copytree(checkpoints("wav2vec2-group-post"), place / "encoder")
    for folder in ("good", "weak"):
        (place / folder).mkdir()
    for seed, track in enumerate(TRACKS):
        write_audio(place / f"data/{track}.wav", noise_song(seed, 8000))
        np.save(place / f"good/{track.split('/')[1]}.npy", embedding(track, [0, 5, 1]))
        np.save(place / f"weak/{track.split('/')[1]}.npy", embedding(track, [1.2])[0])
    mgc("probe", "data", "--model", "encoder,handcrafted,weak/,good", "--out", "study", cwd=place)
    return place


def selections(results):
    return {entry["name"]: entry for entry in results["results"] if entry.get("selected")}


def folds_of(study, entry):
    return [read_json(study / fold["folder"] / "fold.json") for fold in entry["folds"]]


def rows_and_labels(tracks, features):
    return np.array([features(track["id"]) for track in tracks]), [track["label"] for track in tracks]


def test_each_model_selects_among_all_its_layers_on_five_folds(place):
    results = read_json(place / "study/results.json")
    layers = {name: [] for name in ("encoder", "handcrafted", "weak", "good")}
    for entry in entries_of(results):
        layers[entry["name"]].append(entry["layer"])
    assert layers["encoder"] == ["0", "1", "2", "3", "final"] and layers["good"] == ["0", "1", "2", "final"]
    assert layers["handcrafted"] == layers["weak"] == ["final"]
    chosen = selections(results)
    assert list(chosen) == list(layers)
    assert [fold["layer"] for fold in chosen["good"]["folds"]] == 5 * ["1"]
    assert all(fold["name"] == name for name, entry in chosen.items() for fold in entry["folds"])


def test_the_probe_and_its_strength_are_those_of_scikit_learn(place):
    def pooled(track):
        frames = embedding(track, [1.2])[0].astype("float64")
        return np.concatenate([frames.mean(0), frames.std(0)])

    entry = selections(read_json(place / "study/results.json"))["weak"]
    written = {row["track"]: row for row in read_csv(place / "study" / entry["run"] / "predictions.csv")}
    for fold in folds_of(place / "study", entry):
        train, validation, test = (
            rows_and_labels(fold[role], pooled) for role in ("train", "validation", "test")
        )
        scale = StandardScaler().fit(train[0]).transform
        heads = {f"logreg:c={c}": LogisticRegression(C=c).fit(scale(train[0]), train[1]) for c in STRENGTHS}
        accuracies = {name: head.score(scale(validation[0]), validation[1]) for name, head in heads.items()}
        assert fold["search"]["validation_accuracy"] == pytest.approx(accuracies)
        assert accuracies[fold["search"]["chosen"]] == max(accuracies.values())
        found = [[float(written[track["id"]][f"p_{genre}"]) for genre in GENRES] for track in fold["test"]]
        assert found == pytest.approx(heads[fold["search"]["chosen"]].predict_proba(scale(test[0])), abs=3e-3)


def test_the_table_is_ranked_and_its_tests_are_those_of_compare(place):
    report = mgc_json("report", place / "study")
    assert [row["name"] for row in report["rows"]][:2] == ["good", "weak"]
    chosen = selections(read_json(place / "study/results.json")).values()
    means = sorted((100 * entry["track"]["selected"]["accuracy"]["mean"] for entry in chosen), reverse=True)
    assert [row["track_mean"] for row in report["rows"]] == pytest.approx(means)
    pairs = {pair["b"]: pair for pair in mgc_json("compare", place / "study")["pairs"]}
    assert report["rows"][0]["corrected_p"] is None and len(pairs) == 3
    for row in report["rows"][1:]:
        pair = pairs[row["name"]]
        assert row["corrected_p"] == pair["corrected_p"] < 0.05
        assert [row["gap_low"], row["gap_high"]] == pytest.approx([100 * end for end in pair["interval"]])


@pytest.mark.parametrize("extension", ["txt", "md", "tex", "html", "csv"])
def test_every_format_has_the_tests_and_can_be_written_again(extension, place, tmp_path):
    for _ in range(2):
        mgc("report", place / "study", "--out", tmp_path / f"table.{extension}")
    text = (tmp_path / f"table.{extension}").read_text()
    assert "corrected_p" in text if extension == "csv" else "Holm" in text and "Gap to best" in text
    assert "Aggregation" not in text and "the paper" not in text
    assert extension in ("csv", "html") or not re.search(r"\d\.\d\d+ (±|\$\\pm)", text)


def test_a_probe_passes_the_check_of_its_own_table(place, tmp_path):
    mgc("report", place / "study", "--out", tmp_path / "pinned.csv")
    assert (
        "4 of 4"
        in mgc("check", place / "study", "--expect", tmp_path / "pinned.csv", "--tolerance", 0).stdout
    )


def test_the_page_has_baselines_and_maps_in_which_genres_that_differ_lie_apart(place):
    layers = (place / "study/plots/layers-tracks.svg").read_text()
    assert layers.count("stroke-dasharray") == 2 * 2 and "mean ± std" in layers  # each also in the legend
    assert (place / "study/report.html").read_text().count("(t-SNE)</title>") == 4
    (picture,) = (place / "study/plots").glob("map-good*.svg")
    marks = re.findall(r'<polygon points="([^"]*)" fill="([^"]*)"', picture.read_text())[:60]
    points = np.array([np.array([pair.split(",") for pair in at.split()], float).mean(0) for at, _ in marks])
    distances = np.linalg.norm(points[:, None] - points, axis=2) + 1e9 * np.eye(60)
    assert (
        np.mean([marks[index][1] == marks[near][1] for index, near in enumerate(distances.argmin(1))]) > 0.6
    )


def test_per_genre_figures_are_those_of_the_results(place):
    rows = [row for row in read_csv(place / "study/per_genre.csv") if row["layer"] == "selected"]
    chosen = selections(read_json(place / "study/results.json"))
    assert len(rows) == 4 * 3
    for row in rows:
        expected = chosen[row["name"]]["track"]["selected"]["per_genre"][row["genre"]]
        assert {key: float(row[key]) for key in expected} == expected


def test_it_resumes_shards_and_exports_as_a_sweep_does(place, tmp_path):
    assert "0 to run" in mgc("probe", "--config", "study/results.json", cwd=place).stderr
    for shard in ("1/2", "0/2"):
        assert not (tmp_path / "report.html").exists()
        mgc("probe", "--config", "study/results.json", "--shard", shard, "--out", tmp_path, cwd=place)
    assert (tmp_path / "results.csv").read_text() == (place / "study/results.csv").read_text()
    assert (tmp_path / "report.html").read_text() == (place / "study/report.html").read_text()
    for refit in ([], ["--refit"]):
        mgc("export", tmp_path, "--only", "encoder", *refit, "--out", tmp_path / "model.mgc", cwd=place)
        assert mgc_json("predict", tmp_path / "model.mgc", place / f"data/{TRACKS[0]}.wav")["genre"] in GENRES
    refused = mgc("predict", "study", f"data/{TRACKS[0]}.wav", "--only", "good", code=2, cwd=place)
    assert "made elsewhere" in refused.stderr


def test_several_folders_make_one_table(place, tmp_path):
    flags = ["--split", "kfold:5", "--validate", "--pool", "mean", "--head", "logreg"]
    mgc("run", "data", "--model", "weak", *flags, "--out", tmp_path / "run", cwd=place)
    mgc("probe", "data", "--model", "good", "--layers", 2, "--out", tmp_path / "more", cwd=place)
    folders = [place / "study", tmp_path / "run", tmp_path / "more"]
    rows = mgc_json("report", *folders)["rows"]
    assert len({row["name"] for row in rows}) == 6 and rows[0]["name"] == f"good in {folders[0]}"
    assert all(row["corrected_p"] is not None for row in rows[1:])
    assert mgc("report", *folders, "--format", "html").stdout.count("(t-SNE)</title>") == 6
    assert mgc_json("compare", *folders)["tests"] == 4 + 4 + 1
    assert "twice" in refusal("report", folders[0], folders[0])


def test_runs_that_differ_in_their_seed_alone_are_one_row(place, tmp_path):
    for seed in (0, 1):
        flags = ["--model", "weak", "--head", "logreg", "--seed", seed]
        mgc("run", "data", *flags, "--out", tmp_path / str(seed), cwd=place)
    assert "averaged over 2 seeds" in mgc("report", tmp_path / "0", tmp_path / "1").stdout


def test_smaller_training_sets_are_nested_and_meet_the_same_test_tracks(place, tmp_path):
    results = mgc_json(
        "probe", "data", "--model", "weak", "--train-size", "2,6,0", "--out", tmp_path, cwd=place
    )
    small, larger, whole = (folds_of(tmp_path, entry) for entry in entries_of(results))
    for folds in zip(small, larger, whole, strict=True):
        trained = [{track["id"] for track in fold["train"]} for fold in folds]
        assert trained[0] < trained[1] < trained[2]
        assert sorted(track["label"] for track in folds[0]["train"]) == sorted(2 * GENRES)
        assert all(fold[role] == folds[0][role] for fold in folds for role in ("validation", "test"))
    assert ">18</text>" in (tmp_path / "plots/train-size.svg").read_text()
    assert "weak (train_size all)" in (tmp_path / "plots/genre-f1.svg").read_text()
    assert "Tracks per genre" in mgc("report", tmp_path).stdout


def test_mtebs_protocol_is_scikit_learns_regression_on_a_few_tracks(place, tmp_path):
    results = mgc_json("probe", "data", "--model", "good", "--protocol", "mteb", "--out", tmp_path, cwd=place)
    (entry,) = entries_of(results)
    accuracies = []
    for fold in folds_of(tmp_path, entry):
        train, test = (
            rows_and_labels(fold[role], lambda track: embedding(track, [0, 5, 1])[-1].mean(0))
            for role in ("train", "test")
        )
        assert (len(train[1]), len(fold["validation"]), len(test[1])) == (3 * 8, 0, 12)
        accuracies.append(LogisticRegression().fit(*train).score(*test))
    assert selections(results)["good"]["track"]["selected"]["accuracy"]["folds"] == pytest.approx(accuracies)
    assert "MTEB" in mgc("report", tmp_path).stdout


def test_marbles_protocol_offers_a_sum_of_layers_and_stops_on_accuracy(place, tmp_path):
    flags = ["--protocol", "marble", "--split", "holdout:50/25/25"]
    entries = entries_of(mgc_json("probe", "data", "--model", "good", *flags, "--out", tmp_path, cwd=place))
    assert [entry["layer"] for entry in entries] == ["0", "1", "2", "final", "0+1+2+final"]
    for entry in entries:
        (fold,) = folds_of(tmp_path, entry)
        accuracies = [epoch["validation_accuracy"] for epoch in fold["epochs"]]
        assert fold["best_epoch"] == 1 + np.argmax(accuracies) == len(accuracies) - 20
        assert len(fold["search"]["validation_accuracy"]) == 5
    assert fold["parameters"] == 4 + 7 * 512 + 513 * 3


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_latex_table_fits_the_page(place, tmp_path):
    mgc("report", place / "study", "--out", tmp_path / "table.tex")
    (tmp_path / "paper.tex").write_text(r"\documentclass{article}\begin{document}\input{table}\end{document}")
    log = subprocess.check_output(["pdflatex", "-interaction=nonstopmode", "paper"], cwd=tmp_path, text=True)
    assert "Output written" in log and "Overfull" not in log


def test_a_final_layer_of_unknown_depth_has_a_place_of_its_own(place, tmp_path):
    mgc(
        "run",
        "data",
        "--model",
        "encoder",
        "--layers",
        "1,final",
        "--pool",
        "mean",
        "--out",
        tmp_path,
        cwd=place,
    )

    def ticks():
        mgc("report", tmp_path, "--format", "html")
        return re.findall(r'middle">(\w+)</text>', (tmp_path / "plots/layers-tracks.svg").read_text())

    assert ticks()[:5] == ["0", "1", "2", "3", "Layer"]
    results = tmp_path / "results.json"
    results.write_text(results.read_text().replace('"depth": 3', '"depth": 0'))
    assert ticks()[:4] == ["0", "1", "final", "Layer"]
