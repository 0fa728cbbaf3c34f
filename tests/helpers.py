"""What the tests of the command line share."""

import csv
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
from safetensors.numpy import load_file

from families import MAEST, MUQ
from reference import AST

ROOT = Path(__file__).resolve().parents[1]
MGC = Path(os.environ.get("MGC_BINARY", ROOT / "build/mgc"))
RULES = ["majority", "sum", "product", "weighted"]

SMALL = {"hidden_size": 48, "num_attention_heads": 4, "intermediate_size": 80, "num_hidden_layers": 3}
SPEECH = SMALL | {"conv_dim": [24, 24, 20, 24, 24, 24, 28], "num_conv_pos_embedding_groups": 4}
LARGE_STYLE = {"feat_extract_norm": "layer", "do_stable_layer_norm": True}
WHISPER = {"d_model": 48, "encoder_attention_heads": 4, "encoder_ffn_dim": 80, "encoder_layers": 3}
TINY_DECODER = {
    "decoder_layers": 1,
    "decoder_attention_heads": 1,
    "decoder_ffn_dim": 8,
    "vocab_size": 8,
    "pad_token_id": 0,
}
TINY_TEXT = {
    "hidden_size": 8,
    "num_attention_heads": 2,
    "intermediate_size": 8,
    "num_hidden_layers": 1,
    "vocab_size": 8,
}
SMALL_SWIN = {
    "patch_embeds_hidden_size": 8,
    "hidden_size": 64,
    "depths": [2, 2, 3, 2],
    "num_attention_heads": [1, 2, 4, 4],
}
CONFORMER = {
    "num_attention_heads": 4,
    "intermediate_size": 80,
    "conv_depthwise_kernel_size": 9,
    "layer_norm_eps": 1e-3,
}
# name: (model_type, config, preprocessor)
VARIANTS = {
    "wav2vec2-group-post": ("wav2vec2", SPEECH, {}),
    "wav2vec2-layer-pre": ("wav2vec2", SPEECH | LARGE_STYLE | {"conv_bias": True}, {}),
    "wav2vec2-layer-post": (
        "wav2vec2",
        SPEECH | {"feat_extract_norm": "layer", "num_conv_pos_embeddings": 19, "layer_norm_eps": 1e-2},
        {},
    ),
    "hubert-group-post": ("hubert", SPEECH | {"conv_bias": True}, {"do_normalize": False}),
    "hubert-layer-pre": ("hubert", SPEECH | LARGE_STYLE | {"conv_bias": True}, {}),
    "distilhubert": ("hubert", SPEECH | {"feat_proj_layer_norm": False}, {"do_normalize": False}),
    "wavlm-group-post": ("wavlm", SPEECH, {"do_normalize": False}),
    "wavlm-layer-pre": ("wavlm", SPEECH | LARGE_STYLE, {}),
    "mert-group-pre": (
        "mert_model",
        SPEECH | {"do_stable_layer_norm": True, "attention_relax": 32.0, "deepnorm": False},
        {"sampling_rate": 24000},
    ),
    "ast": (AST, SMALL, {}),
    "whisper": ("whisper", WHISPER | TINY_DECODER, {}),
    "qwen2-audio": (
        "qwen2_audio",
        {
            "audio_config": WHISPER | {"model_type": "qwen2_audio_encoder"},
            "text_config": TINY_TEXT | {"model_type": "qwen2", "num_key_value_heads": 2},
        },
        {"feature_size": 128},
    ),
    "muq": (
        "muq",
        {
            "conv_dim": 12,
            "encoder_dim": 48,
            "encoder_depth": 3,
            "stat": MUQ["stat"],
            "w2v2_config": MUQ["w2v2_config"] | CONFORMER,
        },
        {},
    ),
    "mert2": (
        "mert2",
        SMALL | CONFORMER | {"subsampling_channels": [128, 20, 48], "subsampling_depths": [1, 2, 1]},
        {},
    ),
    "clap": (
        "clap",
        {"audio_config": SMALL_SWIN, "text_config": TINY_TEXT, "projection_dim": 20},
        {"truncation": "rand_trunc", "frequency_min": 50},
    ),
    "maest": (AST, SMALL | MAEST[0], MAEST[1]),
    # Wide enough for matrix multiplications in 8 bits.
    "wavlm-wide": (
        "wavlm",
        SPEECH
        | {
            "hidden_size": 256,
            "intermediate_size": 512,
            "conv_dim": [256] * 7,
            "num_conv_pos_embeddings": 16,
        },
        {},
    ),
}
SMALL_MEL = "logmel:rate=16000:fft=512:hop=256:mels=32"
# head: a model and a clip that keep it small
TINY_NETWORKS = {
    "abdoli-cnn": ("waveform:rate=16000", 0.25),
    "allamy-resnet": ("waveform:rate=4000", 0.1),
    "dieleman-cnn": ("waveform:rate=16000", 0.75),
    "koerich-cnn": ("waveform:rate=16000", 2),
    "pons-cnn": ("waveform:rate=16000", 1.1),
    "koerich-stft-cnn": ("stft:rate=16000:fft=64:hop=64", 0.1),
    "bbnn": (SMALL_MEL, 0.5),
    "choi-crnn": ("logmel:rate=16000:fft=128:hop=64:mels=8", 0.8),
} | dict.fromkeys(
    ["hassan-cnn", "hassan-crnn", "hassan-mlp", "hassan-transformer", "indrnn", "poonia-cnn"],
    (SMALL_MEL, 0.6),
)


def rate_of(variant):
    model_type, _, preprocessor = VARIANTS[variant]
    return preprocessor.get(
        "sampling_rate", {"muq": 24000, "mert2": 24000, "clap": 48000}.get(model_type, 16000)
    )


def command(*arguments):
    return [str(MGC), *map(str, arguments)]


def mgc(*arguments, code=0, env=None, **options):
    environment = {
        name: str(value) for name, value in (os.environ | (env or {})).items() if value is not None
    }
    done = subprocess.run(
        command(*arguments), capture_output=True, text=True, env=environment, timeout=600, **options
    )
    assert done.returncode == code, done.stderr
    return done


def mgc_json(*arguments, **options):
    return json.loads(mgc(*arguments, "--json", **options).stdout)


def refusal(*arguments, **options):
    """The message of a command that must fail as bad input."""
    done = mgc(*arguments, code=2, **options)
    assert done.stdout == ""
    return done.stderr[done.stderr.index("error: ") :]


def start(*arguments, **options):
    return subprocess.Popen(
        command(*arguments), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
    )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def can_unshare(*namespaces):
    return subprocess.run(["unshare", *namespaces, "true"], capture_output=True).returncode == 0


def program(name):
    """A GPU machine with no network may lack it."""
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def peak_bytes(*arguments):
    done = subprocess.run(
        [program("time"), "-f", "%M", *command(*arguments)], capture_output=True, text=True, check=True
    )
    return int(done.stderr.split()[-1]) * 1024


def sound(samples, seed=0):
    """Noise and a chirp under a slow swell, off centre so that normalising matters."""
    random, index = np.random.default_rng(seed), np.arange(samples)
    wave = 0.3 * random.standard_normal(samples) + np.sin(random.uniform(0.02, 0.2) * index + 1e-6 * index**2)
    return (0.2 * wave * (1.2 + np.sin(index / 3000)) + 0.02).astype(np.float32)


def write_audio(path, samples=4000, rate=16000, seed=0, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    wave = sound(samples, seed) if isinstance(samples, int) else samples
    soundfile.write(path, wave, rate, **(options or {"format": "WAV", "subtype": "FLOAT"}))
    return wave


def write_genres(folder, tracks=3, samples=4000, rate=16000):
    for first, genre in enumerate(["jazz", "rock"]):
        for index in range(tracks):
            write_audio(folder / genre / f"{genre}{index}.wav", samples, rate, seed=1000 * first + index)
    return folder


def ffmpeg(*arguments):
    return subprocess.run(
        [program("ffmpeg"), "-v", "error", "-y", *map(str, arguments)], capture_output=True, check=True
    ).stdout


def features(store, layer, track):
    return load_file(store / f"layer-{layer}" / f"{track}.safetensors")["features"]


def read_json(path):
    return json.loads(path.read_text())


def write_json(path, content):
    path.write_text(json.dumps(content))
    return path


def edit_json(path, **changes):
    path.write_text(json.dumps(read_json(path) | changes))


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def blobs(count=240, genres=4, width=6, seed=0):
    """Rows of a table in which the genres overlap, and each column has a scale of its own."""
    random = np.random.default_rng(seed)
    centres, scales = random.standard_normal((genres, width)), 10.0 ** (np.arange(width) % 4 - 1)
    return [
        {"track_id": f"t{index:04}"}
        | {
            f"x{column}": float(f"{value:.6g}")
            for column, value in enumerate(
                scales * (centres[index % genres] + random.standard_normal(width) + 3)
            )
        }
        | {"genre": f"g{index % genres}"}
        for index in range(count)
    ]


def entries_of(results):
    """Those that were trained, without the one that is selected among them."""
    return [entry for entry in results["results"] if not entry.get("selected")]


def selection_of(results):
    (selected,) = [entry for entry in results["results"] if entry.get("selected")]
    return selected


def read_folds(run, entry=0):
    """Each fold's fold.json, with its test `probabilities` and its `head`."""
    folders = [run / fold["folder"] for fold in read_json(run / "results.json")["results"][entry]["folds"]]
    return [
        read_json(folder / "fold.json")
        | load_file(folder / "test.safetensors")
        | {"head": load_file(folder / "head.safetensors")}
        for folder in folders
    ]


def outcome(sweep):
    """All of a sweep's results that must not depend on how it was run."""
    assert read_json(sweep / "results.json")["unfinished"] == []
    return (sweep / "results.csv").read_text(), contents(sweep / "jobs"), contents(sweep, "predictions.csv")


def contents(folder, pattern="*.safetensors"):
    found = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob(pattern)}
    assert found
    return found


HOSTILE = {
    "genres": ["R&B", "<b>", "50%_x", "=1+1"],
    "models": ['=2+2 <b>R&B</b> 50%_x, "a" | $b$ #1', r"[c] *d* `e` \relax {f}^~ -- é"],
}


def write_tones(folder, tracks=6, samples=8000):
    """Three genres that differ in pitch."""
    for index in range(3 * tracks):
        pitch = [0.1, 0.3, 0.9][index % 3] * (1 + index / 200)
        wave = 0.3 * np.sin(pitch * np.arange(samples)) + 0.5 * sound(samples, index)
        write_audio(folder / ["jazz", "pop", "rock"][index % 3] / f"{index:02}.wav", wave)
    return folder


def every_family(model):
    """Flags of `run` for each kind of head and of input, which suit `write_tones`."""
    encoder, clips = ["--model", model, "--layers"], ["--model", "handcrafted", "--clip", 0.1, "--head"]
    classical = ["logreg", "knn", "svm", "naive-bayes", "tree", "forest:trees=5", "xgboost:rounds=5"]
    return {head: [*clips, head] for head in classical} | {
        "mlp": [*encoder, "1,final"],
        "fast": [*encoder, 2, "--precision", "fast", "--head", "paper-mlp"],
        "ensemble": [*clips, "ensemble:mlp+svm"],
        "taxonomy": [*clips, "logreg", "--taxonomy", 2],
        "search": [*clips, "search:svm:c=0.1/10+mlp:learning-rate=0.1/0.001"],
        "layer-sum": [*encoder, "all+", "--head", "layer-sum"],
        "stats-pool": [*encoder, 1, "--head", "stats-pool"],
        "attentive-pool": [*encoder, "0+2", "--pool", "meanstd", "--pieces", 4, "--head", "attentive-pool"],
        "cross-attention": [*encoder, 1, "--fuse", "logmel:mels=8", "--head", "cross-attention"],
        "average": [
            *encoder,
            1,
            "--fuse",
            f"handcrafted+{model}#3",
            "--pool",
            "mean",
            "--head",
            "average:svm",
        ],
        "finetune": [*encoder, 1, "--head", "finetune:frames=10"],
        "spectrogram": ["--model", "logmel:hop=256:mels=32", "--head", "poonia-cnn:clip=0.3"],
        "waveform": ["--model", "waveform:rate=4000", "--head", "allamy-resnet:clip=0.2:overlap=0"],
    }


def folds_by(run, key):
    """The folds that tested the tracks of each `key(track)`."""
    folds = {}
    for row in read_csv(run / "predictions.csv"):
        folds.setdefault(key(row["track"]), set()).add(row["fold"])
    return folds


def straddling(run, key):
    return [name for name, folds in folds_by(run, key).items() if len(folds) > 1]


def accuracy_of(results):
    return results["results"][0]["track"]["sum"]["accuracy"]["mean"]


def noise_song(seed, samples=32_000):
    """Noise under a colour and a rhythm of its own, so that no two are taken for one recording."""
    random = np.random.default_rng(seed)
    spectrum = np.fft.rfft(random.standard_normal(samples))
    colour = np.interp(np.linspace(0, 11, len(spectrum)), np.arange(12), random.random(12) ** 3)
    wave = np.fft.irfft(spectrum * colour) * (1.2 + np.sin(np.arange(samples) / random.uniform(200, 900)))
    return (random.uniform(0.1, 0.4) * wave / abs(wave).max()).astype(np.float32)


def write_tagged(path, wave, **tags):
    path.parent.mkdir(parents=True, exist_ok=True)
    with soundfile.SoundFile(path, "w", 16000, 1, format="FLAC") as file:
        for name, value in tags.items():
            setattr(file, name, value)
        file.write(wave)
