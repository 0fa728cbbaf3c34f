"""--groups, splits from lists, and --test."""

import shutil
from collections import defaultdict

import pytest
from safetensors.numpy import load_file

from helpers import mgc, mgc_json, read_csv, read_folds, read_json, refusal, write_audio, write_genres

QUICK = ["--model", "handcrafted", "--head", "knn:k=1"]
NAMES = [f"{genre}{index}" for genre in ("jazz", "rock") for index in range(9)]


@pytest.fixture
def data(tmp_path):
    return write_genres(tmp_path / "data", 9)


@pytest.mark.parametrize(
    ("head", "line"),
    [
        ("## Sturm's form\r\n\r\n", "{0}.au ::: {1} ::: A title, with ::: marks\r\n"),
        ("\ufeffMy artists\n\nTrack;Artist\n", "{0};{1}\n"),
    ],
)
def test_groups_stay_in_one_fold(head, line, data, tmp_path):
    artists = {name: f"Band {name[0]}{int(name[-1]) // 3}" for name in NAMES}
    lines = [
        line.format(name, artist.upper().replace(" ", "\u00a0 ") if name.endswith("1") else artist)
        for name, artist in artists.items()
    ]
    (tmp_path / "groups.txt").write_text(head + "".join(lines))
    mgc("run", data, *QUICK, "--groups", tmp_path / "groups.txt", "--out", tmp_path / "run")
    folds = defaultdict(set)
    for row in read_csv(tmp_path / "run/predictions.csv"):
        folds[artists[row["track"].split("/")[1]]].add(row["fold"])
    assert [len(own) for own in folds.values()] == [1] * 6


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("name,band\na,b\n", "neither a CSV"),
        ("track,group\nx,y\n", "none of the tracks"),
        ("track,group\njazz0,a\njazz0,b\n", "line 3"),
    ],
)
def test_a_file_of_groups_that_cannot_serve(text, words, data, tmp_path):
    (tmp_path / "groups.csv").write_text(text)
    assert words in refusal(
        "run", data, *QUICK, "--groups", tmp_path / "groups.csv", "--out", tmp_path / "run"
    )


def test_lists_give_one_fold_and_leave_other_tracks_out(data, tmp_path):
    lists = tmp_path / "lists"
    lists.mkdir()
    sides = {"train": NAMES[:4] + NAMES[9:13], "validation": NAMES[4::9], "test": NAMES[5::9]}
    (lists / "train_filtered.txt").write_text("".join(f"{name[:4]}/{name}.au\r\n" for name in sides["train"]))
    (lists / "Valid.txt").write_text("\n\n".join(f"{name}.wav\t{name[:4]}" for name in sides["validation"]))
    assert "test.txt" in refusal("run", data, *QUICK, "--split", lists, "--out", tmp_path / "run")
    (lists / "gtzan-test.csv").write_text("\n".join(f"{name},{name[:4]}" for name in sides["test"]))
    assert "left out 6 tracks" in mgc("run", data, *QUICK, "--split", lists, "--out", tmp_path / "run").stderr
    (fold,) = read_folds(tmp_path / "run")
    assert {side: [track["id"][5:] for track in fold[side]] for side in sides} == sides
    (lists / "Valid.txt").write_text("jazz0")
    assert "second fold" in refusal("run", data, *QUICK, "--split", lists, "--out", tmp_path / "run")


def test_the_fault_filtered_lists_as_they_are_published(real_data, tmp_path):
    flags = ["--split", real_data / "gtzan-splits", "--groups", real_data / "gtzan-artists.txt"]
    (fold,) = mgc_json("run", real_data / "gtzan-mp3", *QUICK, *flags, "--out", tmp_path)["results"][0][
        "folds"
    ]
    assert [fold[f"{side}_tracks"] for side in ("train", "validation", "test")] == [443, 197, 290]
    assert fold["share_a_recording"] == 0


@pytest.mark.parametrize("command", ["run", "sweep"])
def test_another_dataset_is_tested_and_never_learnt(command, data, tmp_path):
    other, out = tmp_path / "other", tmp_path / "out"
    for seed, genre in enumerate(["Bebop", "ROCK", "polka"], 50):
        write_audio(other / genre / "jazz0.wav", seed=seed)
    shutil.copy(data / "rock/rock2.wav", other / "ROCK/borrowed.wav")
    flags = [
        command,
        *(["--data"] if command == "sweep" else []),
        data,
        *QUICK,
        "--test",
        other,
        "--out",
        out,
    ]
    assert "Bebop, polka" in refusal(*flags)
    (tmp_path / "map.csv").write_text("From;To\nbebop;jazz\nPolka;\nSka;rock\n")
    flags += ["--genre-map", tmp_path / "map.csv"]
    assert "a split of its own" in refusal(*flags, "--split", "kfold:3")
    assert "no track's genre: ska" in mgc(*flags).stderr
    (fold,) = read_folds(out)
    assert {track["id"]: track["label"] for track in fold["test"]} == {
        "test-data/Bebop/jazz0": "jazz",
        "test-data/ROCK/borrowed": "rock",
        "test-data/ROCK/jazz0": "rock",
    }
    assert {track["id"][5:] for track in fold["train"]} == set(NAMES) - {"rock2"}
    assert read_json(out / "results.json")["results"][0]["split"] == "across"


def test_a_map_that_leaves_no_test_track_is_refused(data, tmp_path):
    write_audio(tmp_path / "other/polka/0.wav", seed=50)
    (tmp_path / "map.csv").write_text("from,to\npolka,\n")
    flags = ["--test", tmp_path / "other", "--genre-map", tmp_path / "map.csv", "--out", tmp_path / "out"]
    assert "map.csv leaves out every track" in refusal("run", data, *QUICK, *flags)


def test_a_refit_leaves_the_other_dataset_out(data, tmp_path):
    write_audio(tmp_path / "other/jazz/0.wav", seed=50)
    mgc("run", data, *QUICK, "--test", tmp_path / "other", "--out", tmp_path / "run")
    mgc("export", tmp_path / "run", "--refit", "--out", tmp_path / "m")
    assert len(load_file(tmp_path / "m")["head.0.rows"]) == len(NAMES)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("jazz0,#DIV/0!", 'line 2: the fold "#div/0!" is not a number'),
        ("jazz0,0\nTotal,17", "line 3: the fold 17 has none"),
    ],
)
def test_a_stray_cell_in_a_split_file_is_no_fold(row, words, data, tmp_path):
    rest = "".join(f"{name},{index % 3}\n" for index, name in enumerate(NAMES[1:]))
    (tmp_path / "folds.csv").write_text(f"track,fold\n{row}\n{rest}")
    assert words in refusal("run", data, *QUICK, "--split", tmp_path / "folds.csv", "--out", tmp_path / "run")
