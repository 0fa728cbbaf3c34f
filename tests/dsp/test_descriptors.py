"""--model handcrafted, against librosa."""

import numpy as np
import pytest
import soundfile

from helpers import features, mgc, mgc_json, read_csv, refusal, sound, write_audio, write_csv, write_genres
from reference_classical import RATE, describe_file, descriptors

pytestmark = pytest.mark.filterwarnings("ignore:n_fft=", "ignore:Trying to estimate tuning")


def export(data, folder, *flags):
    mgc(
        "extract",
        data,
        "--model",
        "handcrafted",
        *flags,
        "--out",
        folder / "store",
        "--csv",
        folder / "t.csv",
    )
    return read_csv(folder / "t.csv")


def expect_match(row, expected):
    assert set(row) - {"track", "clip", "label", "recording"} == set(expected)
    for name, value in expected.items():
        # A mean coefficient may lie near 0, far below the rounding of its frames.
        assert float(row[name]) == pytest.approx(value, rel=1e-3, abs=1e-3 if "mfcc" in name else 1e-9), name


def music(seconds, bpm=100, rate=RATE):
    """Plucked notes, a fifth of a semitone sharp, over a little noise."""
    time = np.arange(int(seconds * rate)) / rate
    beat, phase = np.divmod(time * bpm / 60, 1)
    hertz = 220 * 2 ** ((beat * 5 % 12 + 0.2) / 12)
    notes = sum(np.sin(2 * np.pi * hertz * partial * time) / partial for partial in (1, 2, 3))
    return (0.3 * notes * np.exp(-6 * phase) + 0.02 * sound(len(time))).astype(np.float32)


def test_any_length_rate_and_silence_match_librosa(tmp_path):
    waves = {
        "short": (sound(700), RATE),
        "one-block": (music(2)[: 66 * 512 - 1], RATE),
        "two-blocks": (music(2)[: 66 * 512], RATE),
        "resampled": (music(9, 140, 44100), 44100),
        "silent": (np.zeros(30_000, np.float32), RATE),
        "gap": (np.concatenate([np.zeros(20_000, np.float32), music(4, 80)]), RATE),
        "read-twice": (music(185, 90), RATE),
    }
    for name, (wave, rate) in waves.items():
        write_audio(tmp_path / f"data/a/{name}.wav", wave, rate)
    rows = export(tmp_path / "data", tmp_path)
    assert len(rows) == len(waves)
    for row in rows:
        expect_match(row, describe_file(tmp_path / "data" / f"{row['track']}.wav"))


def test_gtzan_matches_librosa(real_data, tmp_path):
    rows = export(real_data / "gtzan-original", tmp_path)
    assert len(rows) == 10
    for row in rows:
        expect_match(row, describe_file(next((real_data / "gtzan-original").glob(f"{row['track']}.*"))))


def test_the_benchmarks_quick_peer_computes_the_same():
    assert descriptors(music(4), shared=True) == pytest.approx(descriptors(music(4)), rel=1e-4)


def test_each_clip_is_described_alone_and_half_a_clip_counts(tmp_path):
    for seconds in (1, 7.4, 7.6):
        write_audio(tmp_path / f"data/a/{seconds}.wav", music(seconds), RATE)
    rows = export(tmp_path / "data", tmp_path, "--clip", 3)
    assert [row["clip"] for row in rows] == list("001012")
    for row in rows:
        start = int(row["clip"]) * 3 * RATE
        wave = soundfile.read(tmp_path / "data" / f"{row['track']}.wav", 3 * RATE, start, dtype="float32")[0]
        expect_match(row, descriptors(wave))
    stored = features(tmp_path / "store", "final", "a/7.6")
    assert np.array_equal(stored, np.float32([list(row.values())[-53:] for row in rows[3:]]))
    assert (
        mgc_json("extract", tmp_path / "data", "--model", "handcrafted", "--out", tmp_path / "store")[
            "computed"
        ]
        == 3
    )


def test_clips_and_groups_stay_together_from_audio_and_from_the_export(tmp_path):
    files = sorted(write_genres(tmp_path / "data", 12, 3 * RATE, RATE).rglob("*.wav"))
    rows = [
        {"path": path, "label": path.parent.name, "group": index // 2} for index, path in enumerate(files)
    ]
    manifest, flags = write_csv(tmp_path / "list.csv", rows), ["--head", "logreg", "--split", "kfold:3"]
    groups = {row["track"]: row["group"] for row in export(manifest, tmp_path, "--clip", 1)}
    audio = mgc_json(
        "run", manifest, "--model", "handcrafted", "--clip", 1, *flags, "--out", tmp_path / "audio"
    )
    assert np.sum(audio["results"][0]["segment"]["confusion"]) == 72
    table = mgc_json("train", tmp_path / "t.csv", *flags, "--out", tmp_path / "table")
    assert table["features"]["recipe"]["columns"] == audio["features"]["recipe"]["columns"]
    for run in ("audio", "table"):
        predictions = read_csv(tmp_path / run / "predictions.csv")
        assert len({(groups[row["track"].split("#")[0]], row["fold"]) for row in predictions}) == 12


def test_settings_of_the_other_kind_of_model_are_refused(data, model, tmp_path):
    out = ["--out", tmp_path / "out"]
    assert "take --clip" in refusal("extract", data, "--model", "handcrafted", "--window", 3, *out)
    assert "--clip is for" in refusal("extract", data, "--model", model, "--clip", 3, *out)
    assert "--csv is for" in refusal("extract", data, "--model", model, "--csv", tmp_path / "t.csv", *out)
    manifest = write_csv(tmp_path / "list.csv", [{"path": "data/jazz/jazz0.wav", "label": "jazz"}])
    assert "overwritten" in refusal("extract", manifest, "--model", "handcrafted", "--csv", manifest, *out)
