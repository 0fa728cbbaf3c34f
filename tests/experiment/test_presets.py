"""The shipped configs, whole, on small random checkpoints of the real depths under the real names."""

import gzip
import shutil

import pytest

from helpers import (
    ROOT,
    entries_of,
    mgc,
    mgc_json,
    read_csv,
    read_json,
    selection_of,
    write_audio,
    write_genres,
)

IDENTITY = ["name", "paper_layer", "model", "layer"]
DEVIATIONS = ["split is paper", "paper-mlp", "double_softmax", "test_in_training_mode", "paper_numbering"]


@pytest.fixture(scope="module")
def place(hub_models, tmp_path_factory):
    """A cache that holds the models, and a track of each of the paper's folds in two genres."""
    folder = tmp_path_factory.mktemp("presets")
    for name, checkpoint in hub_models.items():
        repository = folder / "cache" / f"models--{name.replace('/', '--')}"
        shutil.copytree(checkpoint, repository / "snapshots" / ("0" * 40))
        (repository / "refs").mkdir()
        (repository / "refs/main").write_text("0" * 40)
    tracks = {
        (row["track"].split(".")[0], row["fold"]): row["track"]
        for row in read_csv(ROOT / "configs/paper_folds.csv")
    }
    for seed, ((genre, _), track) in enumerate(tracks.items()):
        if genre in ("jazz", "rock"):
            write_audio(folder / "data" / genre / f"{track}.wav", 8000, 22050, seed)
    return folder


def run_preset(name, place, out, *flags, cache="cache", **options):
    environment = {"HF_HUB_CACHE": place / cache, "HF_HUB_OFFLINE": 1}
    return mgc_json(
        "sweep",
        ROOT / f"configs/{name}.json",
        "--data",
        place / "data",
        "--out",
        out,
        *flags,
        env=environment,
        **options,
    )


def identities(rows):
    return [[str(row[key]) for key in IDENTITY] for row in rows]


def expected(name):
    return read_csv(ROOT / f"configs/expected/{name}.csv")


def test_table_1_runs_whole_and_table_2_adds_only_ast_and_the_networks(place, tmp_path):
    out = tmp_path / "results"
    results = run_preset("table1", place, out)
    assert identities(entries_of(results)) == identities(expected("table1"))
    assert len(entries_of(results)) == 48 and results["unfinished"] == []
    notes = mgc("report", out).stdout
    assert all(deviation in notes for deviation in DEVIATIONS) and "ast_first_window" not in notes
    verdicts = mgc_json("check", out, "--expect", ROOT / "configs/expected/table1.csv", code=1)["rows"]
    assert len(verdicts) == 48 and all(row["status"] != "missing" for row in verdicts)
    mgc("report", out, "--out", tmp_path / "pinned.csv")
    assert identities(read_csv(tmp_path / "pinned.csv")) == identities(expected("table1"))
    mgc("check", out, "--expect", tmp_path / "pinned.csv", "--tolerance", 0)

    states = [job["state"] for job in run_preset("table2", place, out, "--dry-run")["jobs"]]
    assert states == ["finished"] * 7 + ["to run"] * 8
    results = run_preset("table2", place, out, "--only", "ast")
    assert identities(entries_of(results)) == identities(expected("table2")[:8])
    assert [job["name"] for job in results["unfinished"]] == [row["name"] for row in expected("table2")[8:]]
    assert "ast_first_window is on for AST" in mgc("report", out).stdout
    fold = read_json(out / entries_of(results)[-1]["folds"][0]["folder"] / "fold.json")
    assert fold["test"][0]["segments"] == 1214


def test_table_2s_networks_run_and_are_checked(place, tmp_path):
    only = ["--only", "1D CRNN (Choi 2017)", "--only", "1D CNN (Dieleman 2014)"]
    entries = entries_of(run_preset("table2", place, tmp_path, *only, "--epochs", 1))
    assert [entry["head"] for entry in entries] == ["choi-crnn:clip=5", "dieleman-cnn"]
    assert not any(
        entry["settings"][key] for entry in entries for key in ("double_softmax", "test_in_training_mode")
    )
    rows = mgc_json("check", tmp_path, "--expect", ROOT / "configs/expected/table2.csv", *only, code=1)[
        "rows"
    ]
    assert [row["status"] for row in rows] == ["miss"] * 2


@pytest.mark.parametrize(
    ("name", "count"), [("hassan", 8), ("engelkes", 2), ("poonia-cnn", 1), ("noise", 20)]
)
def test_the_presets_of_networks_and_noise_run(name, count, place, tmp_path):
    data = write_genres(tmp_path / "data", 10)
    flags = ["--data", data, "--epochs", 1, "--epoch-size", 2]
    entries = entries_of(run_preset(name, place, tmp_path / "out", *flags))
    assert len(entries) == count and read_json(tmp_path / "out/results.json")["unfinished"] == []


def test_the_best_preset_selects_among_its_candidates(place, tmp_path):
    results = run_preset("best", place, tmp_path, "--epochs", 1)
    assert results["unfinished"] == [] and selection_of(results)["candidates"] == len(entries_of(results)) > 1


def test_the_proper_preset_has_the_same_rows_and_no_deviation(place, tmp_path):
    results = run_preset("proper", place, tmp_path, "--epochs", 1, "--groups", "none")
    assert identities(entries_of(results)) == identities(expected("table1") + expected("table2")[7:8])
    assert "As published" not in mgc("report", tmp_path).stdout


def test_shards_are_balanced_and_share_no_model(place, tmp_path):
    shards = [
        run_preset("table1", place, tmp_path, "--dry-run", "--shard", f"{index}/3")["jobs"]
        for index in range(3)
    ]
    names = [{job["name"] for job in jobs} for jobs in shards]
    assert sum(map(len, shards)) == 48 and sum(map(len, names)) == 7
    # With 24 heads, WavLM Large is a shard's work by itself. A large model costs two base ones.
    assert names[0] == {"WavLM Large"} and [len(jobs) for jobs in shards] == [24, 8, 16]


def test_a_dry_run_lists_the_jobs_of_models_that_are_out_of_reach(place, tmp_path):
    name = "models--microsoft--wavlm-base"
    shutil.copytree(place / "cache" / name, place / "partial" / name)
    jobs = run_preset("table1", place, tmp_path, "--dry-run", cache="partial")["jobs"]
    assert [job["state"] for job in jobs] == ["blocked"] * 44 + ["to run"] * 4


def test_poonias_preset_runs_on_clips(tmp_path):
    data = write_genres(tmp_path / "data", 4, 70_000)
    flags = ["--data", data, "--split", "kfold:2", "--out", tmp_path / "out"]
    entries = entries_of(mgc_json("sweep", ROOT / "configs/poonia.json", *flags))
    assert len(entries) == 7 and {entry["settings"]["clip"] for entry in entries} == {3}


def test_ajithas_preset_runs_on_a_sample_of_the_spotify_table(real_data, tmp_path):
    lines = gzip.decompress((real_data / "tables/spotify_tracks.csv.gz").read_bytes()).splitlines(
        keepends=True
    )
    (tmp_path / "sample.csv").write_bytes(b"".join(lines[::25]))
    flags = ["--data", tmp_path / "sample.csv", "--epochs", 30, "--out", tmp_path / "out"]
    entries = entries_of(mgc_json("sweep", ROOT / "configs/ajitha.json", *flags))
    assert len(entries) == 4
    for entry in entries:
        assert len(entry["classes"]) == 56 and 0.3 < entry["top_k"]["sum"]["3"]["mean"] < 0.8
        assert len(entry["features"]["recipe"]["columns"]) in (29, 30)  # one time signature is rare
