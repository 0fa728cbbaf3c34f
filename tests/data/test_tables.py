"""Tables of features, as people save them."""

import gzip
import re

import numpy as np
import pytest

from helpers import blobs, mgc, mgc_json, read_csv, read_folds, read_json, refusal, write_csv

FLAGS = ["--head", "naive-bayes", "--split", "kfold:4"]


def train(table, *flags):
    run = table.with_name(table.name + ".run")
    log = mgc("train", table, *FLAGS, *flags, "--out", run).stderr
    return read_json(run / "results.json"), read_csv(run / "predictions.csv"), log


def mixed_rows():
    return [
        row
        | {
            "explicit": index % 3 == 0,
            "mood": ["calm", "Calm", "tense", ""][index % 7 % 4],
            "x1": row["x1"] if index % 9 else "",
        }
        for index, row in enumerate(blobs(120))
    ]


def each_line(change):
    return lambda text: "".join(change(number, line) + "\n" for number, line in enumerate(text.splitlines()))


FORMS = {
    "semicolons": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "quoted decimal commas": lambda text: re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', text),
    "byte-order mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "empty rows": each_line(lambda number, line: line + "\n\n,,,,,,,,," * (number % 7 == 0)),
    "title": lambda text: "Genre\nExported on 2 May, by hand\n\n" + text,
    "footer": lambda text: text + "\nSource: our own\n",
    "index": each_line(lambda number, line: f"{number - 1 if number else ''},{line}"),
    "old index": each_line(lambda number, line: f"{number * 7 % 500 if number else 'Unnamed: 0'},{line}"),
    "index named #": each_line(lambda number, line: f"{number * 7 % 500 if number else '#'},{line}"),
    "renamed index": each_line(lambda number, line: f"{number * 7 % 500 if number else 'Unnamed_0'},{line}"),
    "trailing separator": each_line(lambda _, line: line + ","),
    "upper case": lambda text: (
        text.replace("genre", "GENRE").replace("track_id", "Track ID").replace("True", "TRUE")
    ),
    "minus signs": lambda text: text.replace(",-", ",\u2212"),
    "NA": lambda text: text.replace(",,", ",NA,"),
    "reversed": lambda text: "\n".join([text.splitlines()[0], *text.splitlines()[:0:-1]]),
}


@pytest.mark.parametrize("with_ids", [True, False])
def test_every_form_gives_the_clean_files_result(with_ids, tmp_path):
    rows = [
        {key: value for key, value in row.items() if with_ids or key != "track_id"} for row in mixed_rows()
    ]
    clean = write_csv(tmp_path / "clean.csv", rows)
    results, predictions, _ = train(clean)
    forms = {name: change(clean.read_text()).encode() for name, change in FORMS.items()}
    for name, content in (forms | {"gzipped": gzip.compress(clean.read_bytes())}).items():
        if with_ids or name in ("empty rows", "title", "index"):
            (tmp_path / name).write_bytes(content)
            other = train(tmp_path / name)
            assert (other[0]["dataset"], other[1]) == (results["dataset"], predictions), name


def test_what_becomes_of_each_column(tmp_path):
    rows = [
        row
        | {
            "File": f"{row['genre']}.{index:05}.wav",
            "n": 5000 + 3 * index,
            "shuffled": index * 7 % 120,
            "albumId": index * 7 % 9,
            "artist": f"band {index % 11}",
            "lyrics": f"la la {index * 31 % 97}",
            "genre_code": index % 4,
            "fold": index % 3,
            "key": index * 5 % 7,
            "year": 1960 + index * 7 % 50,
            "notes": "",
            "genre_g0": row["genre"] == "g0",
            "S.No": min(index, 118),
            "duration_ms": 100_000 + index * index * 9,
            "num_artists": index % 5,
            "energy": f"{index * 7 % 90}%",
            "length": f"{index % 7}:{index * 7 % 60:02}",
        }
        for index, row in enumerate(mixed_rows())
    ]
    table = write_csv(tmp_path / "t.csv", rows)
    results, _, log = train(table)
    numbers = [f"x{index}" for index in range(6)]
    assert results["features"]["recipe"]["columns"] == [
        *numbers,
        "explicit",
        "mood=calm",
        "mood=tense",
        "key",
        "year",
        "duration_ms",
        "num_artists",
        "energy",
    ]
    assert all(re.search(rf"[:,] {name}\b", log) for name in rows[0]) and "x1 (14 empty)" in log
    assert "free text: lyrics" in log and 'column length: "0:00" is not a plain number' in log
    flags = [
        "--drop",
        "X0,x1",
        "--drop",
        "mood",
        "--categories",
        "key",
        "--keep",
        "artist",
        "--exclude-labels",
        "G3",
    ]
    results = train(table, *flags)[0]
    assert len(results["features"]["recipe"]["columns"]) == 4 + 1 + 11 + 7 + 4
    assert (results["dataset"]["tracks"], results["results"][0]["classes"]) == (90, ["g0", "g1", "g2"])


def test_an_empty_cell_takes_the_training_mean_and_a_category_stays_0_or_1(tmp_path):
    rows = mixed_rows()
    train(write_csv(tmp_path / "t.csv", rows))
    by_id = {row["track_id"]: row["x1"] for row in rows}
    for fold in read_folds(tmp_path / "t.csv.run"):
        known = [by_id[track["id"]] for track in fold["train"] if by_id[track["id"]] != ""]
        assert fold["head"]["scaler.mean"][1] == pytest.approx(np.mean(known))
        assert list(fold["head"]["scaler.factor"][6:]) == [1, 1, 1]


def test_a_category_that_is_kept_can_tell_the_genre_alone(tmp_path):
    rows = [{"id": index, "drums": f"kit {index % 3}", "genre": index % 3} for index in range(60)]
    results, _, _ = train(write_csv(tmp_path / "t.csv", rows), "--keep", "drums")
    assert results["results"][0]["track"]["sum"]["accuracy"]["mean"] == 1


@pytest.mark.parametrize(
    ("bond", "flags"),
    [
        (lambda song, _: {"track_id": f"s{song}"}, []),
        (lambda song, _: {"track_id": f"s{song}"}, ["--drop", "track_id"]),
        (lambda song, _: {"spotify_track_id": f"s{song}"}, []),
        (
            lambda song, take: {
                "filename": f"g{song % 4}/{chr(97 + song % 26) * (1 + song // 26)}_{take}.wav"
            },
            [],
        ),
        (lambda song, _: {"songIndex": song}, []),
        (lambda song, take: {"filename": f"g{song % 4}.{song:05}_{take}.wav"}, []),
        (lambda song, _: {"catalogue": f"s{song}"}, ["--id", "catalogue"]),
        (lambda song, _: {"band": f"Band {song}"}, ["--group", "band"]),
        (lambda song, take: {"filename": f"g{song % 4}.{song:05}.{take}.wav"}, []),
        (lambda song, take: {"filename": f"song {song}_clip{take}.mp3"}, []),
        (
            lambda song, take: {
                "artists": "A",
                "track_name": f"Song {song}".swapcase() if take else f"Song {song}",
            },
            [],
        ),
        (lambda song, _: {f"x{column}": song + column / 7 for column in range(6)}, []),
    ],
)
def test_rows_of_one_track_stay_on_one_side(bond, flags, tmp_path):
    rows = [row | {"x6": 0.5} | bond(index % 40, index // 40) for index, row in enumerate(blobs(120))]
    predictions = train(write_csv(tmp_path / "t.csv", rows), *flags)[1]
    column = "catalogue" if "--id" in flags else "track_id"
    song_of = {row[column]: index % 40 for index, row in enumerate(rows)}
    assert len({row["track"] for row in predictions}) == 120
    assert len({(song_of[row["track"].split("#")[0]], row["fold"]) for row in predictions}) == 40


def test_without_ids_a_title_names_the_track(tmp_path):
    rows = [
        {"name": f"song {index % 40}"} | dict(list(row.items())[1:]) for index, row in enumerate(blobs(120))
    ]
    predictions = train(write_csv(tmp_path / "t.csv", rows))[1]
    assert len({(index % 40, row["fold"]) for index, row in enumerate(predictions)}) == 40


@pytest.mark.parametrize("name", ["{genre}_clip{index}.wav", "{genre}.{index:05}.au", "track_{index}"])
def test_names_that_only_count_are_not_clips_of_one_track(name, tmp_path):
    rows = [row | {"track_id": name.format(index=index * 7, **row)} for index, row in enumerate(blobs())]
    folds = train(write_csv(tmp_path / "t.csv", rows))[0]["results"][0]["folds"]
    assert [fold["test_tracks"] for fold in folds] == [60] * 4


def test_a_genre_with_commas_can_be_excluded_and_a_list_of_genres_is_pointed_out(tmp_path):
    names = {"g0": "Folk, World, & Country", "g1": "rock", "g2": "rock;pop", "g3": "jazz"}
    table = write_csv(tmp_path / "t.csv", [row | {"genre": names[row["genre"]]} for row in blobs()])
    results, _, log = train(table, "--exclude-labels", "Folk, World, & Country")
    assert names["g0"] not in results["results"][0]["classes"] and "give --multi-label" in log


@pytest.mark.parametrize(
    ("cell", "flags", "words"),
    [
        ("loud", [], 't.csv, line 19, column x2: "loud" is not a number'),
        ("inf", [], 'line 19, column x2: "inf"'),
        ("1e60", [], "line 19, column x2: 1e60 is too large"),
        ("1,234", [], 'line 19, column x2: "1,234" could have a decimal mark or'),
        (1, ["--label", "style"], "no header with the column style"),
        (1, ["--drop", "x9"], '--drop names "x9"'),
        (1, ["--group", "x9"], "It has track_id, x0"),
        (1, ["--keep", "genre"], "cannot be a feature too"),
        (1, ["--exclude-labels", "polka"], "no row of"),
        (1, ["--drop", "x0,x1,x2,x3,x4,x5"], "no column of features"),
        (1, ["--pool", "mean"], "a track already"),
        (1, ["--labels", "genre"], "give --label"),
    ],
)
def test_a_fault_is_named(cell, flags, words, tmp_path):
    rows = blobs(60)
    rows[17]["x2"] = cell
    assert words in refusal("train", write_csv(tmp_path / "t.csv", rows), *flags, "--out", tmp_path / "run")


def test_the_label_is_not_guessed_between_two_columns(tmp_path):
    table = write_csv(tmp_path / "t.csv", [row | {"Label": "EMI"} for row in blobs()])
    assert "Say with --label" in refusal("train", table, "--out", tmp_path / "run")
    table.write_text(table.read_text(), encoding="utf-16")
    assert "not UTF-8" in refusal("train", table, "--out", tmp_path / "run")


def test_text_says_nothing_of_the_decimal_mark(tmp_path):
    rows = [
        {"genre": row["genre"], "title": ["10,000", "1,2"][index] if index < 2 else f"Song {index}"} | row
        for index, row in enumerate(blobs())
    ]
    table = write_csv(tmp_path / "t.csv", rows)
    table.write_text(table.read_text() + "Source: our own\n")
    assert train(table)[0]["dataset"]["tracks"] == 240
    rows[3]["x2"] = "1,971"
    assert "separator of thousands" in refusal("train", write_csv(table, rows), "--out", tmp_path / "run")


def test_points_for_thousands_are_not_read_as_decimals(tmp_path):
    table = write_csv(
        tmp_path / "t.csv",
        [row | {"plays": f"{index * 7 % 90 + 1}_500"} for index, row in enumerate(blobs())],
    )
    table.write_text(FORMS["semicolons"](table.read_text()).replace("_500", ".500"))
    assert 'line 2, column plays: "1.500" could have' in refusal("train", table, "--out", tmp_path / "run")


def test_a_cut_off_archive_is_refused(tmp_path):
    whole = gzip.compress(write_csv(tmp_path / "t.csv", blobs()).read_bytes())
    (tmp_path / "t.csv.gz").write_bytes(whole[:-500])
    assert "t.csv.gz is cut short" in refusal("train", tmp_path / "t.csv.gz", "--out", tmp_path / "run")


def test_a_file_of_folds_other_than_three_is_a_kfold(tmp_path):
    rows = [row | {"track_id": f"t{index // 2:02}"} for index, row in enumerate(blobs(132))]
    folds = [{"track": row["track_id"], "fold": index // 2 % 11 + 1} for index, row in enumerate(rows)]
    results, predictions, _ = train(
        write_csv(tmp_path / "t.csv", rows), "--split", write_csv(tmp_path / "f.csv", folds)
    )
    assert [int(row["fold"]) for row in predictions] == [row["fold"] for row in folds]
    assert {fold["train_tracks"] for fold in results["results"][0]["folds"]} == {120}


def test_a_sweep_over_a_table_resumes_and_train_repeats_its_jobs(tmp_path):
    rows, out = mixed_rows(), tmp_path / "out"
    table = write_csv(tmp_path / "t.csv", rows)
    arguments = [
        "sweep",
        "--data",
        table,
        "--model",
        "table",
        "--heads",
        "knn:k=3,tree",
        "--drop",
        "x0",
        "--out",
        out,
    ]
    assert "2 to run" in mgc(*arguments, "--dry-run").stdout
    entry = mgc_json(*arguments)["results"][1]
    again = mgc_json("train", "--config", out / entry["run"] / "results.json", "--out", tmp_path / "again")
    assert again["results"][0]["track"] == entry["track"]
    assert "2 finished, 0 to run" in mgc("sweep", out / "results.json").stderr
    mgc("report", out, "--out", tmp_path / "pinned.csv")
    mgc("check", out, "--expect", tmp_path / "pinned.csv", "--tolerance", 0)
    write_csv(table, [rows[0] | {"x3": 1.5}, *rows[1:]])
    assert "0 finished, 2 to run" in mgc(*arguments).stderr
    assert "no other model" in refusal(*arguments, "--model", "table,handcrafted")
