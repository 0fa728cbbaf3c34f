import functools
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from families import write_random_checkpoint
from helpers import VARIANTS, write_genres
from mock_hub import MockHub

HUB_MODELS = {
    "facebook/hubert-large-ll60k": ("hubert-layer-pre", 24),
    "facebook/wav2vec2-large-960h-lv60-self": ("wav2vec2-layer-pre", 24),
    "facebook/wav2vec2-large-960h": ("wav2vec2-group-post", 24),
    "facebook/wav2vec2-base-960h": ("wav2vec2-group-post", 12),
    "microsoft/wavlm-large": ("wavlm-layer-pre", 24),
    "microsoft/wavlm-base-plus": ("wavlm-group-post", 12),
    "microsoft/wavlm-base": ("wavlm-group-post", 12),
    "MIT/ast-finetuned-audioset-10-10-0.4593": ("ast", 12),
    "openai/whisper-tiny": ("whisper", 4),
    "openai/whisper-base": ("whisper", 6),
    "openai/whisper-small": ("whisper", 12),
}


@pytest.fixture(scope="session")
def checkpoints(tmp_path_factory):
    """Gives the folder of a small, random checkpoint by its name in VARIANTS."""
    folder = tmp_path_factory.mktemp("checkpoints")
    return functools.cache(lambda name: write_random_checkpoint(folder / name, *VARIANTS[name]))


@pytest.fixture(scope="session")
def hub_models(tmp_path_factory):
    """By the names of the presets' models, small random checkpoints of the real depths."""
    folder, written = tmp_path_factory.mktemp("hub-models"), {}
    for seed, (name, (variant, blocks)) in enumerate(HUB_MODELS.items()):
        model_type, config, preprocessor = VARIANTS[variant]
        config = config | {"encoder_layers" if variant == "whisper" else "num_hidden_layers": blocks}
        written[name] = write_random_checkpoint(folder / name, model_type, config, preprocessor, seed)
    return written


@pytest.fixture
def empty_hub(tmp_path, monkeypatch):
    """A hub on loopback, which mgc is pointed at, with an empty cache."""
    hub = MockHub()
    older = ["HUGGINGFACE_HUB_CACHE", "HUGGING_FACE_HUB_TOKEN", "TRANSFORMERS_OFFLINE"]
    for name in ["HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN", "HF_TOKEN_PATH", *older]:
        monkeypatch.delenv(name, raising=False)
    for name in ["http_proxy", "all_proxy", "no_proxy"]:
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HF_ENDPOINT", hub.url + "/")
    yield hub
    hub.close()


@pytest.fixture
def model(checkpoints, tmp_path):
    """A small wav2vec2 that the test may change."""
    return shutil.copytree(checkpoints("wav2vec2-group-post"), tmp_path / "model")


@pytest.fixture
def data(tmp_path):
    return write_genres(tmp_path / "data")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("MGC_TEST_DATA"):
        pytest.skip("MGC_TEST_DATA is not set")
    return Path(os.environ["MGC_TEST_DATA"])


@pytest.fixture(scope="session")
def cluster_file_system(tmp_path_factory):
    """The environment in which every lock succeeds and no link can be made."""
    library = tmp_path_factory.mktemp("preload") / "cluster.so"
    source = "#include <errno.h>\nint flock() { return 0; }\nint symlink() { errno = EPERM; return -1; }"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=source, text=True, check=True)
    return os.environ | {"LD_PRELOAD": str(library)}
