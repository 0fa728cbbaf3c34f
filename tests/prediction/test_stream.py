"""`predict` on a pipe."""

import json
import struct
import subprocess

import numpy as np
import pytest
import soundfile

from helpers import command, every_family, ffmpeg, mgc, refusal, write_audio, write_csv, write_tones

RATE = 16000


@pytest.fixture(scope="module")
def folder(tmp_path_factory, checkpoints):
    """With the runs `clips` and `encoder`."""
    folder = tmp_path_factory.mktemp("stream")
    data = write_tones(folder / "data")
    mgc("run", data, "--model", "handcrafted", "--clip", 0.1, "--head", "logreg", "--out", folder / "clips")
    mgc(
        "run", data, "--model", checkpoints("wav2vec2-group-post"), "--epochs", 2, "--out", folder / "encoder"
    )
    return folder


def song(folder, name, seconds):
    return np.resize(soundfile.read(folder / "data" / name, dtype="float32")[0], int(seconds * RATE))


def pcm(wave):
    return (wave * 32767).astype("<i2").tobytes()


def listen(run, *flags):
    arguments = command("predict", run, "-", "--json", *flags)
    return subprocess.Popen(
        arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0
    )


def decisions(run, content, *flags, cuts=()):
    with listen(run, *flags) as process:
        for begin, end in zip([0, *cuts], [*cuts, len(content)], strict=True):
            process.stdin.write(content[begin:end])
        process.stdin.close()
        lines = [json.loads(line) for line in process.stdout]
    assert process.returncode == 0
    return lines


def wav_header(length):
    return b"RIFF" + struct.pack(
        "<I8sIHHIIHH4sI", length, b"WAVEfmt ", 16, 1, 1, RATE, 2 * RATE, 2, 16, b"data", length
    )


def test_the_decisions_do_not_depend_on_the_cuts_or_the_header(folder):
    content = pcm(song(folder, "pop/01.wav", 4.5))
    whole = decisions(folder / "encoder", content, "--rate", RATE)
    assert [one["seconds"] for one in whole] == [1, 2, 3, 4, 4.5]
    for seed, header in enumerate(
        [b"", wav_header(0xFFFFFFFF), wav_header(0x7FFFFFFF), wav_header(len(content))]
    ):
        cuts = sorted([*range(1, 60), *np.random.default_rng(seed).integers(60, len(content), 3000)])
        assert (
            decisions(folder / "encoder", header + content, *([] if header else ["--rate", RATE]), cuts=cuts)
            == whole
        )


@pytest.mark.parametrize("codec", ["pcm_s16le", "pcm_s24le", "pcm_f32le"])
def test_ffmpegs_stream(codec, folder, tmp_path):
    write_audio(tmp_path / "song.wav", song(folder, "rock/02.wav", 3))
    content = ffmpeg(
        "-i",
        tmp_path / "song.wav",
        "-af",
        "pan=stereo|c0=c0|c1=c0",
        "-ar",
        44100,
        "-c:a",
        codec,
        "-f",
        "wav",
        "-",
    )
    assert [(one["seconds"], one["genre"]) for one in decisions(folder / "clips", content)] == [
        (1, "rock"),
        (2, "rock"),
        (3, "rock"),
    ]


@pytest.mark.parametrize("header", [b"", wav_header(0xFFFFFFFF)])
def test_each_decision_comes_before_any_more_audio(header, folder):
    with listen(folder / "encoder", *([] if header else ["--rate", RATE])) as process:
        process.stdin.write(header)
        for second in (1, 2, 3):
            process.stdin.write(pcm(song(folder, "pop/01.wav", 1)))
            assert json.loads(process.stdout.readline())["seconds"] == second


def test_a_second_adds_its_own_frames_as_its_context_encodes_them(folder, tmp_path):
    wave = np.concatenate([song(folder, name, 1) for name in ("jazz/00.wav", "pop/01.wav", "rock/02.wav")])
    write_audio(tmp_path / "song.wav", wave)
    whole = json.loads(mgc("predict", folder / "clips", tmp_path / "song.wav", "--json").stdout)
    for context in (1, 3):  # clips of 0.1 s hear no more than themselves
        last = decisions(
            folder / "clips", wave.tobytes(), "--rate", RATE, "--encoding", "f32", "--context", context
        )[-1]
        assert last["probabilities"] == pytest.approx(whole["probabilities"], abs=0.02)


def test_a_vote_that_forgets_follows_a_change_of_song(folder):
    content = pcm(np.concatenate([song(folder, "jazz/00.wav", 12), song(folder, "rock/02.wav", 5)]))
    assert decisions(folder / "clips", content, "--rate", RATE)[-1]["genre"] == "jazz"
    genres = [one["genre"] for one in decisions(folder / "clips", content, "--rate", RATE, "--half-life", 2)]
    assert genres[11] == "jazz" and genres[-2:] == ["rock", "rock"]


def test_an_hour_takes_the_memory_of_a_minute(folder):
    second, peaks = pcm(song(folder, "pop/01.wav", 1)), {}
    with listen(folder / "encoder", "--rate", RATE, "--context", 1) as process:
        for heard in range(1, 3601):
            process.stdin.write(second)
            assert process.stdout.readline()
            if heard in (60, 3600):
                with open(f"/proc/{process.pid}/status") as status:  # noqa: PTH123
                    peaks[heard] = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    assert peaks[3600] < peaks[60] + 10_000  # kB; the frames of an hour would be 35,000


def test_what_is_no_stream_is_explained(folder):
    assert "For raw PCM, give --rate" in refusal("predict", folder / "clips", "-", input="some text " * 100)
    assert "no samples" in refusal("predict", folder / "clips", "-", "--rate", RATE, "--json", input="")


def floats(wave):
    return [wave.astype("<f4").tobytes(), "--rate", RATE, "--encoding", "f32"]


def medley(folder, seed, seconds):
    """Seconds of all genres, so that a decision rests on the whole."""
    random = np.random.default_rng(seed)
    names = sorted(str(path.relative_to(folder / "data")) for path in folder.glob("data/*/*"))
    return np.concatenate([song(folder, name, 1) for name in random.choice(names, 200)])[
        : int(seconds * RATE)
    ]


@pytest.mark.parametrize("name", [*every_family(""), "whole", "pooled"])
def test_a_stream_ends_as_its_file_does_for_every_kind_of_head(name, folder, checkpoints, tmp_path):
    model = checkpoints("wav2vec2-group-post")
    flags = every_family(model) | {
        "whole": ["--model", "handcrafted", "--head", "svm"],
        "pooled": ["--model", model, "--layers", 1, "--pool", "meanstd", "--head", "logreg"],
    }
    mgc("run", folder / "data", *flags[name], "--epochs", 2, "--out", tmp_path / "run")
    wave = write_audio(tmp_path / "song.wav", medley(folder, 0, 8.3))
    whole = json.loads(mgc("predict", tmp_path / "run", tmp_path / "song.wav", "--json").stdout)
    last = decisions(tmp_path / "run", *floats(wave))[-1]
    assert last["genre"] == whole["genre"]
    assert last["probabilities"] == pytest.approx(whole["probabilities"], abs=1e-5)


@pytest.mark.parametrize(
    "flags", [["--model", "handcrafted"], ["--model", "logmel:mels=8", "--pool", "meanstd"]]
)
def test_a_long_stream_is_judged_as_a_whole(flags, folder, tmp_path):
    mgc(
        "run",
        folder / "data",
        *flags,
        "--head",
        "logreg:c=0.001",
        "--split",
        "kfold:3",
        "--out",
        tmp_path / "run",
    )
    wave = np.concatenate([song(folder, "jazz/00.wav", 130), song(folder, "rock/02.wav", 40.5)])
    write_audio(tmp_path / "song.wav", wave)
    whole = json.loads(mgc("predict", tmp_path / "run", tmp_path / "song.wav", "--json").stdout)
    last = decisions(tmp_path / "run", *floats(wave))[-1]
    assert last["probabilities"] == pytest.approx(whole["probabilities"], abs=0.03)


def test_the_readmes_svm_ends_on_each_real_files_genre(real_data, tmp_path):
    files = sorted((real_data / "gtzan-mp3").glob("*/*"))
    rows = [{"path": file, "label": file.parent.name} for file in files[::10]]
    flags = ["--model", "handcrafted", "--head", "svm", "--groups", "none", "--out", tmp_path / "run"]
    mgc("run", write_csv(tmp_path / "list.csv", rows), *flags)
    for file in files[5::100]:
        streamed = decisions(tmp_path / "run", ffmpeg("-i", file, "-c:a", "pcm_f32le", "-f", "wav", "-"))[-1]
        assert (
            streamed["genre"] == json.loads(mgc("predict", tmp_path / "run", file, "--json").stdout)["genre"]
        )


def test_silence_has_no_genre(folder, tmp_path):
    wave = np.concatenate([np.zeros(3 * RATE, "f4"), song(folder, "rock/02.wav", 6)])
    for flags in ([], ["--half-life", 2]):
        genres = [one["genre"] for one in decisions(folder / "clips", *floats(wave), *flags)]
        assert genres[:3] == [None] * 3 and genres[-1] == "rock"
    write_audio(tmp_path / "song.wav", wave)
    timeline = ["predict", folder / "clips", tmp_path / "song.wav", "--timeline", "--plots", tmp_path]
    assert [one["genre"] for one in json.loads(mgc(*timeline, "--json").stdout)["timeline"]] == [
        None,
        "rock",
        "rock",
    ]
    assert "silence" in mgc(*timeline).stdout and ",0.0,3.0,,,,\n" in mgc(*timeline, "--format", "csv").stdout


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda wave: 0 * wave, "is silent"),
        (lambda wave: 0 * wave + 0.1, "is silent"),
        (lambda wave: np.stack([wave, -0.9 * wave], 1), "opposite phase"),
        (lambda wave: 32768 * wave, "where full scale is 1"),
    ],
)
def test_a_file_at_a_level_that_no_music_has_gets_no_genre(change, words, folder, tmp_path):
    write_audio(tmp_path / "song.wav", change(song(folder, "rock/02.wav", 2)))
    assert words in refusal("predict", folder / "clips", tmp_path / "song.wav", "--json")
