"""What ffmpeg decodes, mgc decodes to the same sound."""

import io
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

from helpers import ffmpeg, mgc, read_csv, refusal, sound, write_audio

ID3V2 = b"ID3\3\0\0\0\0\0\17TIT2\0\0\0\5\0\0\0song"
ID3V1 = b"TAG" + bytes(125)
RATE = 48_000
# They write many files, or to a device or a network.
NO_FILE = re.compile(
    "alsa|pulse|oss|hls|dash|segment|hds|smooth|rtp|rtsp|sap|fifo|tee|null|crc|md5|hash|chromaprint|webm_chunk"
)


def attempt(*arguments):
    done = subprocess.run(
        ["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)], capture_output=True
    )
    return done.stdout if done.returncode == 0 else None


def played(path):
    """ffmpeg's samples and their rate, or None if it cannot read the file."""
    # On what ffmpeg's experimental Vorbis encoder writes, its own decoder is 12% off the reference one.
    decoder = ["-c:a", "libvorbis"] if path.stem == "ogg-vorbis" else []
    content = attempt(*decoder, "-i", path, "-map", "0:a:0", "-c:a", "pcm_f32be", "-f", "au", "-")
    if not content:
        return None
    samples, rate = soundfile.read(io.BytesIO(content), always_2d=True)
    return (samples.mean(1), rate) if len(samples) else None


def decode_all(files, rate, folder):
    """mgc's samples for each file, or why it refused that."""
    out = folder / f"out-{rate}"
    (folder / "list.csv").write_text("path,label\n" + "".join(f"{file.name},a\n" for file in files))
    log = mgc("resample", folder / "list.csv", "--rate", rate, "--skip-bad", "--out", out).stderr
    assert all(
        re.match(r"/|warning: left out|  /|checking audio|resampling", line) for line in log.splitlines()
    ), log
    faults = {row["path"]: row["skipped"] for row in read_csv(out / "mgc-manifest.csv")}
    return [faults[f"{file.stem}.wav"] or soundfile.read(out / f"{file.stem}.wav")[0] for file in files]


def difference(samples, expected, rate):
    """Decoders differ in the padding that they keep at the end, and for Opus and ADPCM in their rounding."""
    if isinstance(samples, str):
        return samples
    length = min(len(samples), len(expected))
    if abs(len(samples) - len(expected)) > rate / 20:
        return f"{len(samples)} samples for {len(expected)}"
    error = np.sqrt(np.mean((samples[:length] - expected[:length]) ** 2) / np.mean(expected**2))
    return f"off by {error:.3f}" if error > 0.03 else None


def is_the_source(samples, rate):
    """ffmpeg writes some files, such as Vorbis in WAV, of which it then reads only scraps."""
    return 0.9 < len(samples) / rate < 1.5 and abs(samples).max() < 1


def formats():
    """Each container with its own codec, and each codec in each container of its kind."""
    muxers = re.findall(r"^ [D ]E +(\w+)", ffmpeg("-muxers").decode(), re.M)
    encoders = re.findall(r"^ A[.\w]{5} (\w+)", ffmpeg("-encoders").decode(), re.M)
    return [muxer for muxer in muxers if not NO_FILE.search(muxer)], encoders


def write_matrix(source, folder, containers):
    """Gives the files that ffmpeg both writes and reads, with its samples."""
    muxers, encoders = formats()

    def write(muxer, encoder):
        path = folder / f"{muxer}-{encoder or 'default'}.bin"
        codec = ["-c:a", encoder] if encoder else []
        for layout in ([], ["-ac", 1, "-ar", 8000], ["-ac", 1, "-ar", 16000], ["-ar", 22050]):
            if attempt("-i", source, *codec, *layout, "-strict", "-2", "-f", muxer, path) is not None:
                return (path, found) if (found := played(path)) and is_the_source(*found) else None
        return None

    def write_codec(encoder):
        found = (write(muxer, encoder) for muxer in containers or muxers)
        return [next(filter(None, found), None)] if containers else list(found)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        written = list(pool.map(write, muxers, [None] * len(muxers)))
        written += [one for some in pool.map(write_codec, encoders) for one in some]
    return dict(filter(None, written))


@pytest.mark.parametrize(
    "containers",
    [["wav", "aiff", "ogg", "matroska", "mov", "nut"], pytest.param(None, marks=pytest.mark.full_size)],
    ids=["each container and each codec", "each pair"],
)
def test_the_matrix_bare_and_between_tags(containers, tmp_path):
    write_audio(tmp_path / "source.wav", 0.5 * np.stack([sound(RATE, 1), sound(RATE, 2)], 1), RATE)
    by_rate = {}
    for path, (samples, rate) in write_matrix(tmp_path / "source.wav", tmp_path, containers).items():
        for form, before, after in [("bare", b"", b""), ("id3v2", ID3V2, b""), ("id3v1", b"", ID3V1)]:
            file = tmp_path / f"{path.stem}-{form}.mp3"
            file.write_bytes(before + path.read_bytes() + after)
            by_rate.setdefault(rate, {})[file] = samples
    failures = {
        file.name: found
        for rate, files in by_rate.items()
        for file, samples in zip(files, decode_all(files, rate, tmp_path), strict=True)
        if (found := difference(samples, files[file], rate))
    }
    assert not failures
    assert sum(map(len, by_rate.values())) > 3 * 100


@pytest.fixture(scope="module")
def encoded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoded")
    write_audio(folder / "source.wav", 0.5 * np.stack([sound(8 * RATE, 1), sound(8 * RATE, 2)], 1), RATE)

    def encode(options, extension, source=folder / "source.wav"):
        ffmpeg("-i", source, *options.split(), path := folder / f"{len(options)}-{source.stem}.{extension}")
        return path.read_bytes()

    encode.trimmed = lambda extension: (
        encode("", extension) and encode("-t 4 -c copy", extension, folder / f"0-source.{extension}")
    )
    return encode


def whole_mp3_frames(content, share):
    return content[: content.index(b"\xff\xfb\x94", int(len(content) * share))]


BARE_MP3 = "-b:a 128k -id3v2_version 0"
UNTIDY = {
    "fragmented m4a behind a tag": lambda encode: (
        ID3V2 + encode("-movflags frag_keyframe+empty_moov+dash", "m4a")
    ),
    "short last frame": lambda encode: encode(BARE_MP3, "mp3")[:-200] + ID3V1,
    "mp3 that starts mid-frame": lambda encode: encode(BARE_MP3, "mp3")[3001:],
    "mp3 with a stale length": lambda encode: whole_mp3_frames(encode(BARE_MP3, "mp3"), 0.5),
    "mp3 that changes its rate": lambda encode: (
        encode(BARE_MP3, "mp3") + encode(BARE_MP3 + " -ar 32000", "mp3")
    ),
    "two tagged mp3s": lambda encode: 2 * (encode("", "mp3") + ID3V1),
    "chained vorbis": lambda encode: encode("", "ogg") + encode("-q:a 2", "ogg"),
    "vorbis twice": lambda encode: 2 * encode("", "ogg"),
    "chained opus": lambda encode: encode("", "opus") + encode("-b:a 64k", "opus"),
    "short last page": lambda encode: encode("-page_duration 100000", "ogg")[:-10],
    "trimmed flac": lambda encode: encode.trimmed("flac"),
    "flac with a short last frame": lambda encode: encode("", "flac")[:-100],
    "aac that ends mid-frame": lambda encode: encode("", "aac")[:-100],
    "aac that starts mid-frame": lambda encode: encode("", "aac")[3001:],
    "aac that changes its rate": lambda encode: encode("", "aac") + encode("-ar 24000", "aac"),
    "ac3 that starts mid-frame": lambda encode: encode("", "ac3")[301:],
    "video": lambda encode: encode("-f lavfi -i color=s=16x16:d=9 -c:a mp2", "avi"),
}


@pytest.mark.parametrize("name", UNTIDY)
def test_untidy_files_sound_as_in_ffmpeg(name, encoded, tmp_path):
    (tmp_path / "data/a").mkdir(parents=True)
    (path := tmp_path / "data/a/song.xyz").write_bytes(UNTIDY[name](encoded))
    expected, rate = played(path)
    log = mgc("resample", tmp_path / "data", "--rate", rate, "--out", tmp_path / "out").stderr
    assert len(log.splitlines()) == 1
    assert len(expected) > 3.9 * rate
    assert not difference(soundfile.read(tmp_path / "out/a/song.wav")[0], expected, rate)


@pytest.mark.parametrize("extension", ["mp3", "flac", "ogg", "m4a", "wv", "mka"])
def test_a_file_with_a_hole_is_bad(extension, encoded, tmp_path):
    content = encoded("", extension)
    third = len(content) // 3
    (tmp_path / "data/a").mkdir(parents=True)
    (tmp_path / f"data/a/song.{extension}").write_bytes(content[:third] + bytes(third) + content[2 * third :])
    assert "damaged" in refusal("resample", tmp_path / "data", "--out", tmp_path / "out")


def test_nothing_is_decoded_as_noise(encoded, tmp_path):
    random = np.random.default_rng(0)
    starts = [b"", ID3V2, b"\xff\xfb\x94\x00", ID3V2 + b"\xff\xf1\x4c\x80", b"\x01\x04", b"\x0b\x77"]
    files = [tmp_path / f"{index}.mp3" for index in range(3 * len(starts))]
    for index, file in enumerate(files):
        file.write_bytes(starts[index % len(starts)] + random.bytes(200_000))
    (tmp_path / "good.mp3").write_bytes(encoded("", "mp3"))
    *faults, good = decode_all([*files, tmp_path / "good.mp3"], RATE, tmp_path)
    assert all(isinstance(fault, str) for fault in faults) and len(good) == 8 * RATE
