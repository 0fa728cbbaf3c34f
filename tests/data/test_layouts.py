"""Datasets as people have them."""

import csv
import shutil

import pytest

from helpers import contents, ffmpeg, mgc, mgc_json, read_csv, read_json, refusal, write_audio, write_genres


@pytest.fixture
def scan(model, tmp_path):
    """Extracts a dataset, and returns {id: (label, group, split)} and the log."""

    def run(data, *flags):
        log = mgc("extract", data, "--model", model, "--out", tmp_path / "out", *flags).stderr
        tracks = read_json(tmp_path / "out/manifest.json")["tracks"]
        return {
            track["id"]: (track["label"], track.get("group"), track.get("split")) for track in tracks
        }, log

    return run


def test_a_messy_folder(scan, tmp_path):
    root = tmp_path / "music"
    good = [
        "R&B/Album 1/01 intro.WAV",
        "R&B/...And More/ünï 音楽.wav",
        "pop/a.wav",
        "pop/no extension",
        "pop/.quiet.wav",
    ]
    for name in [*good, "loose.wav", "pop/.ipynb_checkpoints/a.wav", "../elsewhere/linked.wav"]:
        write_audio(root / name)
    ffmpeg("-i", root / "pop/a.wav", root / "pop/a.mp3")
    for name in [".DS_Store", "pop/._a.wav", "pop/cover.jpg", "bl.mf", "__MACOSX/pop/._a.wav"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"\0\5\x16\7 not audio")
    (root / "folk").symlink_to(tmp_path / "elsewhere")
    (root / "pop/loop").symlink_to(root)
    (root / "pop/link.wav").symlink_to(root / "pop/a.wav")

    tracks, log = scan(root)
    assert {name: facts[0] for name, facts in tracks.items()} == {
        "R&B/Album 1/01 intro": "R&B",
        "R&B/...And More/ünï 音楽": "R&B",
        "folk/linked": "folk",
        **{f"pop/{name}": "pop" for name in ["a.wav", "a.mp3", "no extension", ".quiet", "link"]},
    }
    assert "loose.wav" in log and ".ipynb_checkpoints/a.wav" in log and "cover.jpg" in log


@pytest.mark.parametrize("inner", ["Data/genres_original", "genres"])
def test_gtzan_archives_as_they_unpack(inner, scan, tmp_path):
    write_genres(tmp_path / "archive" / inner, tracks=1)
    (tmp_path / "archive/Data/images_original/jazz").mkdir(parents=True)
    for name in ["Data/images_original/jazz/jazz0.png", "Data/features_30_sec.csv", f"{inner}/input.mf"]:
        (tmp_path / "archive" / name).write_text("not audio")
    for root in {"", inner, inner.split("/")[0]}:
        assert list(scan(tmp_path / "archive" / root)[0]) == ["jazz/jazz0", "rock/rock0"]


@pytest.mark.parametrize(
    "text",
    [
        "path,label,group\njazz/jazz0.wav,cool,A\nrock/rock0.wav,loud,\n",
        "\ufeffPATH;Label;Group\r\n\r\njazz\\jazz0.wav;cool;A\r\n;;\r\n./rock/rock0.wav;loud;\r\n",
        "My tracks\t\t\n\ngroup\tlabel\tpath\tnote\n"
        '\t"loud"\trock/rock0.wav \nA\tcool\tjazz/jazz0.wav\t1,5\n',
    ],
)
def test_manifests_as_spreadsheets_save_them(text, data, scan):
    (data / "list.csv").write_text(text, newline="")
    assert scan(data / "list.csv")[0] == {
        "jazz/jazz0": ("cool", "A", None),
        "rock/rock0": ("loud", None, None),
    }


def test_labels_that_differ_in_case_are_one_genre(data, scan):
    (data / "list.csv").write_text(
        "path,label\n" + "jazz/jazz0.wav,Jazz\njazz/jazz1.wav,jazz\njazz/jazz2.wav,jazz\n"
    )
    assert {facts[0] for facts in scan(data / "list.csv")[0].values()} == {"jazz"}


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("jazz/jazz0.wav,a\njazz/jazz0.wav,b\n", "lists jazz/jazz0 twice"),
        ("jazz/jazz0.wav,\n", "line 2 has no label"),
        ("jazz/jazz0.wav,a\ngone.wav,a\n", "gone.wav cannot be read (No such file"),
        ("", "lists no tracks"),
    ],
)
def test_faulty_manifests(rows, words, data, tmp_path):
    (data / "list.csv").write_text("path,label\n" + rows)
    assert words in refusal("resample", data / "list.csv", "--out", tmp_path / "out")


def test_a_manifests_paths_never_lead_outside_out(data, model, tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    manifest = tmp_path / "a/b/list.csv"
    manifest.write_text(f"path,label\n../../data/jazz/jazz0.wav,../../x\n{data}/rock/rock0.wav,/y\n")
    before = set(tmp_path.rglob("*"))
    out = tmp_path / "a/b/out"
    mgc("resample", manifest, "--out", out / "audio")
    mgc("extract", manifest, "--model", model, "--out", out / "features")
    assert all(path.is_relative_to(out) for path in set(tmp_path.rglob("*")) - before)
    assert len(contents(out)) == len(contents(out, "*.wav")) == 2


def test_resample_never_overwrites_or_joins_its_input(data):
    before = contents(data, "*.wav")
    (data / "list.csv").write_text("path,label\njazz/jazz0.wav,jazz\n")
    assert "would be overwritten" in refusal("resample", data / "list.csv", "--rate", 8000, "--out", data)
    for out in (data, data / "16k"):
        assert "lies inside" in refusal("resample", data, "--out", out)
    assert contents(data, "*.wav") == before


def test_resample_replaces_its_own_files_and_no_others(data, tmp_path):
    for rate in (8000, 16000):
        mgc("resample", data, "--rate", rate, "--out", tmp_path / "16k")
    originals = write_genres(tmp_path / "originals", rate=44100)
    before = contents(originals, "*.wav")
    assert "was not written by mgc" in refusal("resample", data, "--out", originals)
    assert contents(originals, "*.wav") == before


def test_named_sides_are_no_genres_and_never_rotate(model, tmp_path):
    for side, samples in [("Train", 4000), ("test", 5000)]:
        write_genres(tmp_path / "data" / side, tracks=7, samples=samples)
    names = [path.relative_to(tmp_path / "data") for path in (tmp_path / "data").rglob("*.wav")]
    (tmp_path / "sides.csv").write_text(
        "track,fold\n" + "".join(f"{name},{name.parts[0]}\n" for name in names)
    )
    for split in ("official", tmp_path / "sides.csv"):
        mgc(
            "run",
            tmp_path / "data",
            "--model",
            model,
            "--split",
            split,
            "--epochs",
            1,
            "--out",
            tmp_path / "run",
        )
        rows = read_csv(tmp_path / "run/predictions.csv")
        assert len(rows) == 14
        assert {(row["track"][:5], row["label"]) for row in rows} == {("test/", "jazz"), ("test/", "rock")}


def test_a_split_file_never_takes_one_folders_track_for_anothers(model, tmp_path):
    rows = ""
    for seed, (genre, number) in enumerate(
        (genre, number) for genre in ("jazz", "rock") for number in range(4)
    ):
        write_audio(tmp_path / f"data/{genre}/{number}.wav", seed=seed)
        rows += f"/old/disk/{genre}/{number}.au,{(number + (genre == 'rock')) % 3}\n"
    (tmp_path / "folds.csv").write_text("track,fold\n" + rows)
    (tmp_path / "data/rock/3.wav").unlink()
    flags = ["--model", model, "--split", tmp_path / "folds.csv", "--epochs", 1, "--out", tmp_path / "run"]
    assert "the dataset lacks 1 track" in mgc("run", tmp_path / "data", *flags).stderr
    folds = {row["track"]: row["fold"] for row in read_csv(tmp_path / "run/predictions.csv")}
    assert folds["jazz/3"] == folds["jazz/0"] == folds["rock/2"] != folds["rock/0"]


def test_resampling_first_changes_no_result(model, tmp_path):
    data = write_genres(tmp_path / "data", tracks=6, samples=9000, rate=22050)
    (data / "jazz/jazz2.wav").write_text("broken")
    rows = [
        f"{path.relative_to(data)},={path.parent.name},artist{index // 2}\n"
        for index, path in enumerate(sorted(data.rglob("*.wav")))
    ]
    (data / "list.csv").write_text("path,label,group\n" + "".join(rows))
    mgc("resample", data / "list.csv", "--skip-bad", "--out", tmp_path / "16k")
    outcomes = []
    for index, source in enumerate([[data / "list.csv", "--skip-bad"], [tmp_path / "16k"]]):
        out = tmp_path / f"run{index}"
        mgc("run", *source, "--model", model, "--epochs", 3, "--out", out)
        outcomes.append(((out / "predictions.csv").read_text(), contents(next(out.glob("heads/*")))))
    assert outcomes[0] == outcomes[1]


def write_fma(root):
    """A copy in miniature, with the columns that matter among others that get in the way."""
    (root / "fma_metadata").mkdir(parents=True)
    rows = [
        ["", "album", "album", "artist", "artist", "set", "set", "track", "track"],
        ["", "id", "information", "bio", "id", "split", "subset", "genre_top", "title"],
        ["track_id", *[""] * 8],
    ]
    kinds = [("training", "small"), ("validation", "small"), ("test", "small"), ("training", "medium")]
    for index, (split, subset) in enumerate(kinds * 2):
        genre = "Hip-Hop" if index < 4 else "Old-Time / Historic"
        number = 2 + 700 * index
        rows.append([number, 1, '<p>"a",\nb</p>', "x;y", 50 + index, split, subset, genre, "t"])
        for folder in {"fma_large", f"fma_{subset}"} - {"fma_medium"}:
            write_audio(
                root / folder / f"{number // 1000:03}/{number:06}.mp3", 16000, seed=index, format="MP3"
            )
    rows.append([155_320, 1, "", "", 9, "training", "large", "", "no genre"])
    with (root / "fma_metadata/tracks.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def test_fma(scan, model, tmp_path):
    root = tmp_path / "fma"
    write_fma(root)
    small, _ = scan(root / "fma_small")
    assert len(small) == 6
    assert small["000/000002"] == ("Hip-Hop", "50", "training")
    assert small["004/004202"] == ("Old-Time / Historic", "56", "test")
    assert scan(root)[0] == scan(root / "fma_metadata/tracks.csv")[0] == small
    assert scan(root / "fma_large", "--subset", "small")[0] == small
    large, log = scan(root / "fma_large")
    assert len(large) == 8 and "1 track with no single top genre" in log
    assert scan(root, "--subset", "medium")[0] == large

    results = mgc_json(
        "run", root, "--model", model, "--split", "official", "--epochs", 1, "--out", tmp_path / "run"
    )
    assert [row["track"] for row in read_csv(tmp_path / "run/predictions.csv")] == [
        "001/001402",
        "004/004202",
    ]
    assert results["results"][0]["track"]["sum"]["accuracy"]["std"] is None
    shutil.rmtree(root / "fma_metadata")
    assert "fma_metadata.zip" in refusal("resample", root / "fma_small", "--out", tmp_path / "x")


def test_ismir2004(scan, tmp_path):
    root = tmp_path / "ismir04_genre"
    lists = {
        "training": '"jazz_blues","jag","a","t","6","jazz/jag/d\'amore/6-t.mp3"\n',
        "development": '"classical","artist_1","album_1","track_1","1","artist_1_album_1_track_1.mp3"\n',
    }
    for part, text in lists.items():
        (root / "metadata" / part).mkdir(parents=True)
        (root / "metadata" / part / "tracklist.csv").write_text(text)
    for name in ["training/jazz/jag/d_amore/6-t.mp3", "development/artist_1_album_1_track_1.mp3"]:
        write_audio(root / "audio" / name, 16000, format="MP3")
    assert scan(root)[0] == {
        "training/jazz/jag/d_amore/6-t": ("jazz_blues", "jag", "train"),
        "development/artist_1_album_1_track_1": ("classical", "artist_1", "test"),
    }
