"""A run's files change together, and runs can share a store."""

import resource
import subprocess

import numpy as np
import pytest

from helpers import (
    blobs,
    contents,
    mgc,
    mgc_json,
    peak_bytes,
    read_csv,
    read_json,
    start,
    write_csv,
    write_tones,
)


@pytest.fixture
def run(tmp_path):
    """A finished run, and the command that would replace it."""
    train = ["train", write_csv(tmp_path / "table.csv", blobs(60)), "--out", tmp_path / "run", "--head"]
    mgc(*train, "knn:k=1")
    return tmp_path / "run", [*train, "naive-bayes"]


def top_files(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def test_a_write_that_fails_changes_none_of_a_runs_files(run):
    folder, again = run
    before = top_files(folder)
    limit = len(before["results.json"]) // 2
    assert len(before["predictions.csv"]) < limit
    done = mgc(*again, code=3, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert "results.json" in done.stderr
    assert top_files(folder) == before


@pytest.mark.parametrize("fault", ["errno = EIO; return -1", "_exit(9)"])
def test_whichever_rename_fails_no_results_stand_beside_other_predictions(fault, run, tmp_path):
    folder, again = run
    (tmp_path / "fault.c").write_text(
        """#include <errno.h>
        #include <fcntl.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        #include <unistd.h>
        int rename(const char* from, const char* to) {
          static int count = 0;
          if (!strstr(to, "heads") && ++count == atoi(getenv("FAULT_AT"))) { %s; }
          return renameat(AT_FDCWD, from, AT_FDCWD, to);
        }""".replace("%s", fault)
    )
    subprocess.run(["cc", "-shared", "-fPIC", "-o", tmp_path / "fault.so", tmp_path / "fault.c"], check=True)
    before = top_files(folder)
    for step in range(1, 5):
        env = {"LD_PRELOAD": tmp_path / "fault.so", "FAULT_AT": step}
        mgc(*again, code=3 if "EIO" in fault else 9, env=env)
        after = top_files(folder)
        if "EIO" in fault or "results.json" in after:
            assert all(after[name] == content for name, content in before.items())
        for name, content in before.items():
            (folder / name).write_bytes(content)
    assert mgc_json(*again)["results"][0]["head"] == "naive-bayes"


def test_runs_share_a_store_at_the_same_time_whatever_their_models_and_settings(model, tmp_path):
    data = write_tones(tmp_path / "data")
    flags = [
        ["--model", model],
        ["--model", model, "--precision", "fast"],
        ["--model", model, "--window", 0.2],
        ["--model", "handcrafted", "--clip", 0.1],
    ]
    runs = [["run", data, *own, "--epochs", 30, "--conditions", "white:10"] for own in flags]
    shared = ["--features", tmp_path / "store", "--out"]
    processes = [start(*run, *shared, tmp_path / f"shared{index}") for index, run in enumerate(runs)]
    for process in processes:
        log = process.communicate()[1]
        assert process.returncode == 0, log
    for index, run in enumerate(runs):
        mgc(*run, "--out", tmp_path / f"alone{index}")
        assert contents(tmp_path / f"shared{index}/heads") == contents(tmp_path / f"alone{index}/heads")
        assert "extracting" not in mgc(*run, *shared, tmp_path / f"again{index}").stderr
        # The top of the store is the latest run's.
        trained = mgc_json("train", tmp_path / "store", "--epochs", 1, "--out", tmp_path / "trained")
        assert (
            trained["features"]["recipe"]
            == read_json(tmp_path / f"alone{index}/results.json")["features"]["recipe"]
        )


def test_results_and_memory_grow_with_the_predictions_and_not_with_the_genres_squared(tmp_path):
    table = write_csv(tmp_path / "table.csv", blobs(10_000, genres=1000))
    flags = ["--head", "knn:k=1", "--split", "kfold:10"]
    assert peak_bytes("train", table, *flags, "--out", tmp_path / "run") < 600e6
    assert (tmp_path / "run/results.json").stat().st_size < 8e6
    confusion = read_json(tmp_path / "run/results.json")["results"][0]["track"]["sum"]["confusion"]
    cells = np.array(confusion["cells"])
    rows = read_csv(tmp_path / "run/predictions.csv")
    assert confusion["classes"] == 1000 and cells[:, 2].sum() == len(rows)
    assert cells[cells[:, 0] == cells[:, 1], 2].sum() == sum(row["label"] == row["sum"] for row in rows)
    mgc("report", tmp_path / "run", "--out", tmp_path / "report.html")
    sweep = mgc_json("sweep", "--data", table, "--model", "table", *flags, "--out", tmp_path / "sweep")
    assert sweep["results"][0]["track"]["sum"]["confusion"] == confusion


def test_a_sweep_varies_the_datas_settings_too(tmp_path):
    rows = [row | {"artist": f"a{index % 24}"} for index, row in enumerate(blobs(96))]
    flags = ["--data", write_csv(tmp_path / "table.csv", rows), "--model", "table", "--head", "knn:k=1"]
    text = mgc("sweep", *flags, "--groups", "auto,none", "--out", tmp_path / "sweep").stdout
    assert "table (groups auto)" in text and "table (groups none)" in text
    for entry in read_json(tmp_path / "sweep/results.json")["results"]:
        groups = entry["settings"]["groups"]
        mgc("train", flags[1], *flags[4:], "--groups", groups, "--out", tmp_path / groups)
        job = tmp_path / "sweep" / entry["run"]
        assert read_csv(job / "predictions.csv") == read_csv(tmp_path / groups / "predictions.csv")
        assert (entry["folds"][0]["share_a_group"] > 0) == (groups == "none")
    assert {row["groups"] for row in read_csv(tmp_path / "sweep/results.csv")} == {"auto", "none"}
