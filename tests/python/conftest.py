import pytest

from helpers import noise_song, write_audio


@pytest.fixture(scope="session")
def songs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("songs")
    for seed in range(30):
        write_audio(folder / f"{['jazz', 'pop', 'rock'][seed % 3]}/song{seed:02}.wav", noise_song(seed, 8000))
    return folder
