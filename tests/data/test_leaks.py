"""What belongs together stays in one fold under default settings, and the output says so."""

import re

import numpy as np
import pytest

from helpers import (
    accuracy_of,
    ffmpeg,
    folds_by,
    mgc,
    mgc_json,
    noise_song,
    read_csv,
    read_json,
    refusal,
    straddling,
    write_audio,
    write_csv,
    write_tagged,
)

QUICK = ["--model", "handcrafted", "--head", "knn:k=1"]
SONGS = range(24)


def parts_of(song):
    return np.split(noise_song(song), 4)


def number_in(track):
    return re.search(r"\d+", track)[0]


@pytest.mark.parametrize(
    "names",
    [
        [f"tune.{{:05}}.{part}" for part in range(4)],
        ["tune{}", "tune{}_pitch", "tune{}_stretch", "tune{}_speed"],
        [f"Album {{}}/{title}" for title in ("Intro", "Blue", "Red", "Outro")],
    ],
    ids=["clips", "augmented", "albums"],
)
def test_labels_that_mean_nothing_score_chance(names, tmp_path):
    for song in SONGS:
        for name, wave in zip(names, parts_of(song), strict=True):
            write_audio(tmp_path / "data" / "abc"[song % 3] / f"{name.format(song)}.wav", wave)
    run = ["run", tmp_path / "data", *QUICK, "--out", tmp_path / "run"]
    said = mgc(*run).stdout
    assert not straddling(tmp_path / "run", number_in)
    assert accuracy_of(read_json(tmp_path / "run/results.json")) < 0.55
    assert re.search(r"Kept in one fold: 24 (songs|albums) with 96 tracks \(by ", said)
    assert "More may leak, since mgc does not know the " in said
    ungrouped = mgc_json(*run, "--groups", "none")
    assert accuracy_of(ungrouped) > 0.65
    assert all(
        fold["share_a_recording"] or fold["share_a_group"] for fold in ungrouped["results"][0]["folds"]
    )


@pytest.fixture
def library(tmp_path):
    """Only the tags show the artists. Gives those by track."""
    artists = {}
    for song in SONGS:
        for part, wave in enumerate(parts_of(song)):
            track = f"{'abc'[song % 3]}/{chr(98 + song)}q{'klmn'[part]}"
            artists[track] = f"Band {song}"
            write_tagged(tmp_path / f"data/{track}.flac", wave, artist=artists[track])
    return artists


def test_artists_in_tags_stay_together_through_every_command(library, tmp_path):
    said = mgc("run", tmp_path / "data", *QUICK, "--out", tmp_path / "run").stdout
    assert "24 artists with 96 tracks (by the files' tags)" in said and "may leak" not in said
    assert not straddling(tmp_path / "run", library.get)
    mgc("resample", tmp_path / "data", "--out", tmp_path / "wav")
    mgc(
        "extract",
        tmp_path / "wav",
        "--model",
        "handcrafted",
        "--out",
        tmp_path / "store",
        "--csv",
        tmp_path / "t.csv",
    )
    for source in ("store", "t.csv"):
        mgc("train", tmp_path / source, "--head", "knn", "--out", tmp_path / "again")
        assert folds_by(tmp_path / "again", str) == folds_by(tmp_path / "run", str)


def test_a_manifests_artists_stay_together(library, tmp_path):
    cast = {track: f"Singer {track[0]}{'klmn'.index(track[-1])}" for track in library}
    rows = [{"filename": f"data/{track}.flac", "Genre": track[0], "artist": cast[track]} for track in cast]
    said = mgc("run", write_csv(tmp_path / "list.csv", rows), *QUICK, "--out", tmp_path / "run").stdout
    assert "12 artists with 96 tracks (by column)" in said
    assert not straddling(tmp_path / "run", lambda track: cast[track.removeprefix("data/")])


def test_a_genre_of_too_few_artists_is_refused_with_the_way_out(tmp_path):
    for song in range(8):
        write_tagged(
            tmp_path / f"data/{'ab'[song % 2]}/{song}.flac", noise_song(song), artist=f"Band {song % 4}"
        )
    run = ["run", tmp_path / "data", *QUICK, "--out", tmp_path / "run"]
    assert "4 tracks in 2 groups (by song, album, artist or group, which --groups none" in refusal(*run)
    assert "With --groups none" in mgc(*run, "--groups", "none").stdout


def test_one_artist_on_every_file_joins_nothing_and_is_counted(tmp_path):
    for song in range(6):
        write_tagged(tmp_path / f"data/{'ab'[song % 2]}/{song}.flac", noise_song(song), artist="Our lab")
    assert "and 6 share a group" in mgc("run", tmp_path / "data", *QUICK, "--out", tmp_path / "run").stdout


def test_a_tables_artists_stay_together(tmp_path):
    random = np.random.default_rng(0)
    rows = [
        {"artist": f"Band {artist}", "genre": f"g{artist % 10}"}
        | {f"f{column}": value for column, value in enumerate(centre + 0.3 * random.standard_normal(6))}
        for artist, centre in enumerate(random.standard_normal((100, 6)))
        for _ in range(10)
    ]
    train = ["train", write_csv(tmp_path / "t.csv", rows), "--head", "knn", "--out", tmp_path / "run"]
    assert accuracy_of(mgc_json(*train)) < 0.2
    assert accuracy_of(mgc_json(*train, "--groups", "none")) > 0.5


def write_copies(folder, songs, copies, samples=64_000):
    """Each at another level, under a name that shows nothing. Gives the song of each track."""
    found = {}
    for song in range(songs):
        wave = noise_song(song, samples)
        for copy in range(copies):
            track = f"{'abc'[song % 3]}/{copy * songs + song}"
            write_audio(folder / f"{track}.wav", wave * (1 - 0.7 * copy / copies))
            found[track] = song
    return found


def test_a_table_from_extract_remembers_the_repeats(tmp_path):
    songs = write_copies(tmp_path / "data", 12, 3)
    mgc(
        "extract",
        tmp_path / "data",
        "--model",
        "handcrafted",
        "--out",
        tmp_path / "store",
        "--csv",
        tmp_path / "t.csv",
    )
    for source, out in [("store", "a"), ("t.csv", "b")]:
        mgc("train", tmp_path / source, "--head", "knn:k=1", "--groups", "none", "--out", tmp_path / out)
    assert not straddling(tmp_path / "b", songs.get)
    assert read_csv(tmp_path / "a/predictions.csv") == read_csv(tmp_path / "b/predictions.csv")


def test_many_copies_need_few_links_and_a_rerun_with_fewer_is_as_a_fresh_one(tmp_path):
    songs = write_copies(tmp_path / "data", 9, 20)
    mgc("run", tmp_path / "data", *QUICK, "--out", tmp_path / "run")
    tracks = read_json(tmp_path / "run/features/manifest.json")["tracks"]
    assert sum(len(track["repeats"]) for track in tracks) == 2 * 9 * 19
    for track in songs:
        if int(number_in(track)) // 9 not in (3, 16):
            (tmp_path / f"data/{track}.wav").unlink()
    for out in ("run", "fresh"):
        said = mgc("run", tmp_path / "data", *QUICK, "--out", tmp_path / out).stdout
        assert "9 repeated recordings with 18 tracks (by sound)" in said
    assert read_csv(tmp_path / "run/predictions.csv") == read_csv(tmp_path / "fresh/predictions.csv")


def sturms_artists(real_data):
    lines = (real_data / "gtzan-artists.txt").read_text().splitlines()
    rows = [[part.strip() for part in line.split(":::")] for line in lines if ":::" in line]
    return {row[0].removesuffix(".wav"): row[1] for row in rows if row[1]}


@pytest.mark.parametrize("spell", [str, lambda name: "genres/" + name.replace(".0", "_0").upper()])
def test_the_gtzan_table_is_clean_by_default(spell, real_data, tmp_path):
    rows = read_csv(real_data / "tables/features_30_sec.csv")
    artists = sturms_artists(real_data)
    known = {spell(row["filename"]): artists.get(row["filename"].removesuffix(".wav")) for row in rows}
    table = write_csv(tmp_path / "t.csv", [row | {"filename": spell(row["filename"])} for row in rows])
    done = mgc("train", table, "--head", "forest", "--split", "kfold:10", "--out", tmp_path / "run")
    assert "a property of the file: length" in done.stderr and "the artists of 17 tracks" in done.stdout
    assert straddling(tmp_path / "run", known.get) == [None]
    assert 0.47 < accuracy_of(read_json(tmp_path / "run/results.json")) < 0.58


def test_the_fault_filtered_split_is_the_published_one(real_data, tmp_path):
    train = ["train", real_data / "tables/features_30_sec.csv", "--head", "knn"]
    said = mgc(*train, "--split", "fault-filtered", "--out", tmp_path / "a").stdout
    assert "443 training, 197 validation and 290 test tracks" in said
    mgc(*train, "--split", real_data / "gtzan-splits", "--out", tmp_path / "b")
    assert read_csv(tmp_path / "a/predictions.csv") == read_csv(tmp_path / "b/predictions.csv")


def test_real_songs_in_clips_score_chance(real_data, tmp_path):
    songs = sorted((real_data / "gtzan-mp3").glob("*/*.000[158]5.mp3"))[:24]
    for index, song in enumerate(songs):
        (tmp_path / "data" / "abc"[index % 3]).mkdir(parents=True, exist_ok=True)
        pattern = tmp_path / "data" / "abc"[index % 3] / f"tune{index}.%d.wav"
        ffmpeg("-i", song, "-t", 11.9, "-f", "segment", "-segment_time", 3, pattern)
    assert accuracy_of(mgc_json("run", tmp_path / "data", *QUICK, "--out", tmp_path / "run")) < 0.5
    assert not straddling(tmp_path / "run", number_in)
