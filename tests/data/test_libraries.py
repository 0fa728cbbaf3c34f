"""Tagged collections, and names in any script and Unicode form."""

import shutil
import unicodedata
from xml.etree import ElementTree

import numpy as np
import pytest

from helpers import (
    blobs,
    ffmpeg,
    mgc,
    mgc_json,
    noise_song,
    read_csv,
    read_json,
    refusal,
    straddling,
    write_audio,
    write_csv,
    write_genres,
    write_tagged,
)

QUICK = ["--model", "handcrafted", "--head", "knn:k=1"]


def nfd(text):
    return unicodedata.normalize("NFD", text)


@pytest.fixture
def by_artist(tmp_path):
    for song in range(27):
        artist = f"Band {song // 3}"
        genre = ["Forró", "JAZZ" if song % 3 else "Jazz", "Rock"][song // 9]
        write_tagged(
            tmp_path / f"music/{artist}/Album/{song}.flac", noise_song(song, 8000), artist=artist, genre=genre
        )
    write_tagged(tmp_path / "music/Band 0/Album/bare.flac", noise_song(30, 8000), artist="Band 0")
    write_tagged(tmp_path / "music/Solo/Album/one.flac", noise_song(31, 8000), artist="Solo", genre="Polka")
    return ["run", tmp_path / "music", *QUICK, "--out", tmp_path / "run"]


def test_genres_come_from_tags(by_artist, tmp_path):
    assert "look like artists" in (message := refusal(*by_artist)) and "--labels tags" in message
    assert "--min-tracks" in refusal(*by_artist, "--labels", "tags")
    log = mgc(*by_artist, "--labels", "tags", "--min-tracks", 3).stderr
    assert "left out 1 file with no genre" in log and "fewer than 3 tracks, and so 1 track: Polka" in log
    results = read_json(tmp_path / "run/results.json")
    assert results["results"][0]["classes"] == ["Forró", "JAZZ", "Rock"]
    assert not straddling(tmp_path / "run", lambda track: track.split("/")[0])
    mgc("export", tmp_path / "run", "--refit", "--out", tmp_path / "model.mgc")


def test_tags_are_read_from_every_common_format_under_any_name(tmp_path):
    write_audio(tmp_path / "source.wav", 16_000)
    (tmp_path / "music").mkdir()
    kinds = ["mp3", "m4a", "ogg", "opus", "flac", "wav", "wma", "wv", "mka", "webm", "avi"]
    for kind in kinds:
        tags = ["-metadata", f"artist=AC/DC {kind}", "-metadata", f"genre=Kind {kind}"]
        ffmpeg("-i", tmp_path / "source.wav", *tags, tmp_path / f"music/{kind}.{kind}")
    for kind in ("m4a", "flac", "mka"):
        shutil.copy(tmp_path / f"music/{kind}.{kind}", tmp_path / f"music/misnamed {kind}.mp3")
    mgc("resample", tmp_path / "music", "--labels", "tags", "--out", tmp_path / "out")
    rows = read_csv(tmp_path / "out/mgc-manifest.csv")
    assert len(rows) == len(kinds) + 3
    for row in rows:
        kind = row["path"].removesuffix(".wav").split()[-1]
        assert (row["label"], row["artist"]) == (f"Kind {kind}", f"AC/DC {kind}")


def test_min_tracks_serves_tables_and_embeddings(tmp_path):
    rows = blobs(60, 2) + [blobs(1, seed=1)[0] | {"track_id": "a", "genre": "rare"}]
    for row in rows:
        np.save(tmp_path / f"{row['track_id']}.npy", np.float32([row[f"x{column}"] for column in range(6)]))
    write_csv(tmp_path / "labels.csv", rows)
    flags = ["--head", "logreg", "--min-tracks", 2]
    mgc("train", write_csv(tmp_path / "clean.csv", rows[:-1]), *flags, "--out", tmp_path / "runs/clean")
    expected = [row["sum"] for row in read_csv(tmp_path / "runs/clean/predictions.csv")]
    for source in (tmp_path / "labels.csv", tmp_path):
        mgc("train", source, *flags, "--out", tmp_path / "runs/rare")
        assert [row["sum"] for row in read_csv(tmp_path / "runs/rare/predictions.csv")] == expected


def test_paths_labels_groups_and_columns_match_in_any_form_and_case(tmp_path):
    rows = []
    for song in range(18):
        name, label, group = (
            f"Música/Canción {chr(0x3B1 + song)}.wav",
            ["forró", "джаз", "λαϊκός"][song // 6],
            f"Río {song // 2}",
        )
        write_audio(tmp_path / nfd(name), noise_song(song, 8000))
        rows.append({"path": nfd(name), "label": label, "group": group})
    spellings = [str, nfd, str.upper, lambda text: unicodedata.normalize("NFC", text)]
    untidy = [
        {key.upper(): spellings[(index + len(key)) % 4](value) for key, value in row.items()}
        for index, row in enumerate(rows)
    ]
    found = []
    for name, table in [("tidy", rows), ("untidy", untidy)]:
        results = mgc_json(
            "run", write_csv(tmp_path / f"{name}.csv", table), *QUICK, "--out", tmp_path / name
        )
        assert len(results["results"][0]["classes"]) == 3
        found.append([(row["track"], row["fold"]) for row in read_csv(tmp_path / name / "predictions.csv")])
    assert found[0] == found[1]
    folds = write_csv(
        tmp_path / "folds.csv",
        [
            {"Filename": row["PATH"], "fold": f"{index % 2}.0" if index < 5 else index % 2}
            for index, row in enumerate(untidy)
        ],
    )
    assert (
        len(
            mgc_json("run", tmp_path / "tidy.csv", *QUICK, "--split", folds, "--out", tmp_path / "tidy")[
                "results"
            ][0]["folds"]
        )
        == 2
    )


def test_a_tables_columns_match_in_any_form_and_case(tmp_path):
    rows = [
        {nfd("Género") if key == "genre" else key.replace("x0", "Темп"): value for key, value in row.items()}
        for row in blobs()
    ]
    flags = ["--label", "GÉNERO", "--drop", "темп", "--head", "knn", "--out", tmp_path / "run"]
    assert (
        mgc_json("train", write_csv(tmp_path / "t.csv", rows), *flags)["features"]["uses"]["Темп"]
        == "dropped"
    )


@pytest.mark.parametrize("mark", ["", "NaN", "?", "N/A", "null"])
def test_a_missing_value_is_the_same_in_every_reader(mark, tmp_path):
    files = sorted(write_genres(tmp_path / "data", 5).glob("*/*"))
    rows = [
        {"path": file, "label": file.parent.name if index % 5 else mark, "group": mark}
        for index, file in enumerate(files)
    ]
    groups = write_csv(
        tmp_path / "groups.csv",
        [{"track": file.stem, "group": mark if index != 1 else "a"} for index, file in enumerate(files)],
    )
    done = mgc(
        "run", write_csv(tmp_path / "list.csv", rows), *QUICK, "--groups", groups, "--out", tmp_path / "run"
    )
    assert "left out 2 rows" in done.stderr and "No tracks were found to belong together" in done.stdout
    assert read_json(tmp_path / "run/results.json")["results"][0]["classes"] == ["jazz", "rock"]
    table = write_csv(
        tmp_path / "t.csv",
        [row | {"x0": mark} if index % 10 == 3 else row for index, row in enumerate(blobs())],
    )
    assert "x0 (24 empty" in mgc("train", table, "--head", "knn", "--out", tmp_path / "run").stderr


def test_a_character_that_xml_forbids_breaks_no_plot(tmp_path):
    table = write_csv(
        tmp_path / "t.csv", [row | {"genre": row["genre"] + "\uffff\ufffe\x0b"} for row in blobs()]
    )
    mgc("train", table, "--head", "knn", "--out", tmp_path / "run")
    mgc("report", tmp_path / "run", "--plots", tmp_path / "plots")
    texts = ["".join(ElementTree.parse(plot).getroot().itertext()) for plot in (tmp_path / "plots").iterdir()]
    assert any("g0\ufffd" in text for text in texts)
