"""`audit`, and the repetitions that every drawn split keeps together."""

import itertools
import random
import shutil
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from helpers import (
    ffmpeg,
    mgc,
    mgc_json,
    read_csv,
    read_json,
    refusal,
    write_audio,
    write_csv,
    write_genres,
)

RATE = 16000


@pytest.fixture
def faulty(tmp_path):
    data = write_genres(tmp_path / "data", 8, 8 * RATE)
    shutil.copy(data / "jazz/jazz0.wav", data / "rock/same.wav")
    ffmpeg("-i", data / "jazz/jazz1.wav", data / "jazz/coded.mp3")
    ffmpeg("-i", data / "jazz/jazz2.wav", "-af", "volume=-6dB", data / "jazz/quiet.flac")
    ffmpeg("-ss", 2.513, "-i", data / "rock/rock3.wav", "-ar", 44100, data / "rock/z-late.wav")
    write_audio(data / "rock/silent.wav", np.zeros(RATE))
    write_audio(data / "jazz/hush.wav", np.zeros(2 * RATE))
    write_audio(data / "rock/flat.wav", np.clip(np.random.default_rng(0).standard_normal(RATE), -0.3, 0.3))
    write_audio(data / "rock/tone.wav", 0.9 * np.sin(np.arange(RATE) / 7))
    (data / "jazz/broken.wav").write_text("not audio")
    return data


PAIRS = [
    ("jazz/coded", "jazz/jazz1", "re-encoded"),
    ("jazz/jazz0", "rock/same", "identical"),
    ("jazz/jazz2", "jazz/quiet", "level"),
    ("rock/rock3", "rock/z-late", "shifted"),
]


def test_every_kind_of_fault_is_named(faulty, tmp_path):
    found = mgc_json("audit", faulty, "--out", tmp_path / "audit")
    assert {key: [one["track"] for one in found[key]] for key in ("unreadable", "silent", "clipped")} == {
        "unreadable": ["jazz/broken"],
        "silent": ["jazz/hush", "rock/silent"],
        "clipped": ["rock/flat"],
    }
    assert [tuple(row.values()) for row in read_csv(tmp_path / "audit/duplicates.csv")] == PAIRS
    _, same, quiet, late = found["duplicates"]
    assert [pair for pair in found["duplicates"] if pair["conflict"]] == [same]
    assert quiet["level_db"] == -6 and late["shift_seconds"] == pytest.approx(2.513, abs=0.03)
    assert "conflicting labels: jazz and rock" in mgc("audit", faulty).stdout

    manifest = read_csv(tmp_path / "audit/manifest.csv")
    assert Counter(Counter(row["group"] for row in manifest if row["group"]).values()) == {2: 4}
    again = mgc_json("audit", tmp_path / "audit/manifest.csv")
    assert again["unreadable"] == [] and len(again["duplicates"]) == 4


def test_no_file_of_the_users_is_overwritten(data, tmp_path):
    own = write_csv(tmp_path / "manifest.csv", [{"path": "data/jazz/jazz0.wav", "label": "jazz"}])
    assert "would be overwritten" in refusal("audit", own, "--out", tmp_path)
    assert "not written by mgc" in refusal("audit", data, "--out", tmp_path)
    assert len(read_csv(own)) == 1


def folds_of(run):
    return {row["track"]: row["fold"] for row in read_csv(run / "predictions.csv")}


def test_drawn_splits_keep_repetitions_together_with_no_audit(faulty, tmp_path):
    store, run = tmp_path / "store", tmp_path / "run"
    late = (faulty / "rock/z-late.wav").rename(tmp_path / "z-late.wav")
    extract = ["extract", faulty, "--model", "handcrafted", "--skip-bad", "--out", store]
    mgc(*extract)
    late.rename(faulty / "rock/z-late.wav")  # a newcomer must meet the tracks that are known
    mgc(*extract)
    for split, seed in itertools.product(["3fold", "kfold:5"], range(3)):
        text = mgc("train", store, "--head", "knn", "--split", split, "--seed", seed, "--out", run).stdout
        assert all(folds_of(run)[first] == folds_of(run)[second] for first, second, _ in PAIRS)
        assert "0 share a recording with training" in text


def test_a_given_split_is_kept_and_its_leaks_are_counted(faulty, tmp_path):
    tested = {"jazz/coded", "rock/z-late", "rock/rock5", "jazz/jazz5", "jazz/jazz6"}
    ids = [f"{path.parent.name}/{path.stem}" for path in faulty.glob("*/*")]
    split = write_csv(
        tmp_path / "split.csv", [{"track": id, "fold": "test" if id in tested else "train"} for id in ids]
    )
    artists = {"jazz5": "Ella", "jazz4": "ELLA", "jazz6": "Louis"}
    groups = write_csv(
        tmp_path / "groups.csv", [{"track": id, "artist": name} for id, name in artists.items()]
    )
    flags = ["--model", "handcrafted", "--head", "knn", "--skip-bad", "--split", split, "--groups", groups]
    mgc("run", faulty, *flags, "--out", tmp_path / "run")
    (fold,) = read_json(tmp_path / "run/results.json")["results"][0]["folds"]
    assert (fold["share_a_recording"], fold["share_a_group"]) == (2, 1)
    assert (
        "Of 5 test tracks, 2 share a recording with training, and 1 share a group"
        in mgc("report", tmp_path / "run").stdout
    )


def test_gtzans_repetitions_agree_with_sturms_index_and_planted_copies_are_found(real_data, tmp_path):
    lines = [line.split(":::") for line in (real_data / "gtzan-artists.txt").read_text().splitlines()]
    songs = {
        line[0].strip()[:-4]: line[2].lower().removesuffix("(radio rip)").strip()
        for line in lines
        if len(line) == 3
    }
    files, chance = sorted((real_data / "gtzan-mp3").glob("*/*.mp3")), random.Random(2)
    planted, jobs = {}, []
    for index, file in enumerate(chance.sample(files, 60)):
        cut, lower = ["-ss", chance.uniform(0.2, 10)], ["-af", "volume=-6dB"]
        flags = [["-b:a", "32k"], lower, cut, [*cut, *lower, "-b:a", "32k"]][index % 4]
        planted[f"copy{index}"] = file.stem
        jobs.append(["-i", file, *flags, tmp_path / f"copy{index}.{'mp3' if '32k' in flags else 'wav'}"])
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda job: ffmpeg(*job), jobs))
    rows = [{"path": path, "label": "any"} for path in files + [job[-1] for job in jobs]]
    kinds, found = defaultdict(int), set()
    for pair in mgc_json("audit", write_csv(tmp_path / "all.csv", rows))["duplicates"]:
        names = {pair[key].rsplit("/", 1)[-1] for key in ("track_a", "track_b")}
        originals = {planted.get(name, name) for name in names}
        assert len(originals) == 1 or len({songs[name] or name for name in originals}) == 1, pair
        found |= names & set(planted)
        kinds[pair["kind"]] += not names & set(planted)
    assert kinds["identical"] == 14 and sum(kinds.values()) >= 50
    assert len(found) >= 0.95 * len(planted)
