"""Decoding, seen through `resample` at the file's own rate."""

import os
import shutil

import numpy as np
import pytest
import scipy.io.wavfile
import soundfile

from helpers import contents, ffmpeg, mgc, refusal, sound, write_audio


def decoded_by_mgc(path, rate, tmp_path):
    (tmp_path / "one.csv").write_text(f'path,label\n"{path}",a\n')
    mgc("resample", tmp_path / "one.csv", "--rate", rate, "--out", tmp_path / "out")
    (written,) = (tmp_path / "out").rglob("*.wav")
    info, samples = soundfile.info(written), soundfile.read(written)[0]
    assert (info.format, info.subtype, info.channels, info.samplerate) == ("WAV", "FLOAT", 1, rate)
    shutil.rmtree(tmp_path / "out")
    return samples


def decoded_by_ffmpeg(path, tmp_path):
    ffmpeg("-i", path, "-c:a", "pcm_f64le", tmp_path / "reference.wav")
    samples, rate = soundfile.read(tmp_path / "reference.wav", always_2d=True)
    return samples.mean(1), rate


def decoded_by_scipy(path):
    rate, samples = scipy.io.wavfile.read(path)
    if samples.dtype.kind != "f":
        samples = samples / 2.0 ** (8 * samples.itemsize - 1) - (samples.dtype.kind == "u")
    return samples.reshape(len(samples), -1).mean(1), rate


@pytest.fixture
def stereo(tmp_path):
    # Quiet at first, so that a variable-rate file's first frame misleads about its length.
    wave = np.stack([sound(96_000, 1), sound(96_000, 2)], 1) * (np.arange(96_000) > 20_000)[:, None]
    write_audio(tmp_path / "source.wav", wave * 0.7, 48000)
    return tmp_path / "source.wav"


ENCODINGS = {
    "wav8": "-f wav -c:a pcm_u8",
    "wav24": "-f wav -c:a pcm_s24le",
    "wav-six-channels": "-f wav -ac 6",
    "wav-alaw": "-f wav -c:a pcm_alaw",
    "wav-mp3": "-f wav -c:a libmp3lame",
    "wav-mp3-variable": "-f wav -c:a libmp3lame -q:a 2",
    "rf64": "-f wav -rf64 always",
    "w64": "-f w64",
    "au": "-f au",
    "aiff": "-f aiff",
    "flac": "-f flac",
    "vorbis": "-f ogg -c:a libvorbis",
    "opus": "-f opus -c:a libopus",
    "mp3": "-f mp3",
    "mp3-variable-without-length": "-f mp3 -q:a 2 -write_xing 0 -id3v2_version 0",
    "m4a": "-f ipod -c:a aac",
    "alac": "-f ipod -c:a alac -movflags faststart",
    "wma": "-f asf -c:a wmav2",
    "webm": "-f webm -c:a libopus",
}


@pytest.mark.parametrize("name", ENCODINGS)
def test_formats_are_told_by_content(name, stereo, tmp_path):
    ffmpeg("-i", stereo, *ENCODINGS[name].split(), tmp_path / "encoded")
    expected, rate = decoded_by_ffmpeg(tmp_path / "encoded", tmp_path)
    misnamed = (tmp_path / "encoded").rename(tmp_path / "-a: b.AU")
    samples = decoded_by_mgc(misnamed, rate, tmp_path)
    # Some of ffmpeg's decoders keep the encoder's padding at the end.
    assert 0 <= len(expected) - len(samples) <= (2048 if name in ("vorbis", "opus") else 0)
    np.testing.assert_allclose(samples, expected[: len(samples)], atol=2e-3 if name == "opus" else 1e-5)


def test_a_wav_written_to_a_pipe_has_no_length_and_is_whole(stereo, tmp_path):
    (tmp_path / "piped.wav").write_bytes(ffmpeg("-i", stereo, "-f", "wav", "-"))
    assert len(decoded_by_mgc(tmp_path / "piped.wav", 48000, tmp_path)) == 96_000


@pytest.mark.parametrize(
    "name", ["wav24", "rf64", "au", "aiff", "flac", "mp3", "m4a", "alac", "vorbis", "opus"]
)
def test_a_cut_off_file_is_named(name, stereo, tmp_path):
    path = tmp_path / "data/a/cut.wav"
    path.parent.mkdir(parents=True)
    ffmpeg("-i", stereo, *ENCODINGS[name].split(), path)
    os.truncate(path, path.stat().st_size * 2 // 3)
    message = refusal("resample", tmp_path / "data", "--out", tmp_path / "out")
    assert "cut.wav is cut short" in message or "cut.wav is damaged" in message


@pytest.mark.parametrize(
    ("encoding", "change", "repeats"),
    [
        ("-f flac", lambda content: content + b"TAG" + bytes(125), 1),
        ("-f mp3", lambda content: content + b"APETAGEX" + bytes(5000), 1),
        ("-f adts", lambda content: b"ID3\3" + bytes(5) + b"\x0a" + bytes(300) + content, 1),
        ("-f wav -bitexact", lambda content: content[:40] + bytes(4) + content[44:], 1),
        ("-f opus", None, 2),
    ],
    ids=["flac-with-id3", "mp3-with-ape-tag", "aac-after-padded-id3", "wav-never-closed", "chained-ogg"],
)
def test_untidy_files_are_heard_whole(encoding, change, repeats, stereo, tmp_path):
    def encode():
        ffmpeg("-i", stereo, *encoding.split(), tmp_path / "file")
        return (tmp_path / "file").read_bytes()

    (tmp_path / "untidy").write_bytes(change(encode()) if change else encode() + encode())
    assert len(decoded_by_mgc(tmp_path / "untidy", 48000, tmp_path)) == pytest.approx(
        96_000 * repeats, abs=2048
    )


def test_without_ffmpeg_the_error_says_to_install_it(stereo, tmp_path):
    (tmp_path / "data/a").mkdir(parents=True)
    ffmpeg("-i", stereo, tmp_path / "data/a/song.m4a")
    message = refusal("resample", tmp_path / "data", "--out", tmp_path / "out", env={"PATH": tmp_path})
    assert "song.m4a needs ffmpeg" in message and "Install ffmpeg" in message


@pytest.mark.parametrize("rate", [8000, 22050, 44100, 44101, 96000])
def test_resampling_keeps_a_tone_and_removes_what_would_alias(rate, tmp_path):
    time = np.arange(rate) / rate
    high = 0.3 * np.sin(2 * np.pi * 9000 * time) * (rate > 18000)
    write_audio(tmp_path / "tone.wav", 0.5 * np.sin(2 * np.pi * 1000 * time) + high, rate)
    samples = decoded_by_mgc(tmp_path / "tone.wav", 16000, tmp_path)
    expected = 0.5 * np.sin(2 * np.pi * 1000 * np.arange(16000) / 16000)
    assert len(samples) == 16000
    np.testing.assert_allclose(samples[500:-500], expected[500:-500], atol=1e-5)


def test_resampling_twice_writes_the_same_bytes(data, tmp_path):
    for out in ("first", "second"):
        mgc("resample", data, "--rate", 8000, "--out", tmp_path / out)
    assert contents(tmp_path / "first", "*.wav") == contents(tmp_path / "second", "*.wav")
    assert b"PEAK" not in (tmp_path / "first/jazz/jazz0.wav").read_bytes()[:200]  # it holds the time


def test_real_files_match_scipy_or_ffmpeg(real_data, tmp_path):
    files = [path for folder in ("formats", "gtzan-original") for path in (real_data / folder).rglob("*.*")]
    assert len(files) > 40
    for path in [*files, real_data / "gtzan-mp3/rock/rock.00001.mp3"]:
        if path.stem.endswith(("-36bit", "-45bit", "-53bit")):
            (tmp_path / "one.csv").write_text(f'path,label\n"{path}",a\n')
            message = refusal("resample", tmp_path / "one.csv", "--out", tmp_path / "out")
            assert f"{path.name} has {path.stem[-5:-3]}-bit integer samples" in message
            continue
        by_scipy = path.suffix == ".wav" and "ulaw" not in path.name
        expected, rate = decoded_by_scipy(path) if by_scipy else decoded_by_ffmpeg(path, tmp_path)
        np.testing.assert_allclose(
            decoded_by_mgc(path, rate, tmp_path), expected, atol=1e-5, err_msg=path.name
        )
