import functools
import os
import shutil
from pathlib import Path

import pytest

from helpers import VARIANTS, write_genres
from reference import write_random_checkpoint


@pytest.fixture(scope="session")
def checkpoints(tmp_path_factory):
    """Gives the folder of a small, random checkpoint by its name in VARIANTS."""
    folder = tmp_path_factory.mktemp("checkpoints")
    return functools.cache(lambda name: write_random_checkpoint(folder / name, *VARIANTS[name]))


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
