import pytest

from helpers import HOSTILE, mgc, write_audio, write_json


@pytest.fixture(scope="session")
def results(checkpoints, tmp_path_factory):
    """A sweep of two models, three layers and two seeds, with names that are markup somewhere."""
    folder = tmp_path_factory.mktemp("report")
    for genre, name in enumerate(HOSTILE["genres"]):
        for index in range(6):
            write_audio(folder / "data" / name / f"<i>{index}.wav", 12_000, seed=100 * genre + index)
    models = [
        {"name": name, "model": str(checkpoints(variant))}
        for name, variant in zip(HOSTILE["models"], ["wav2vec2-group-post", "wavlm-layer-pre"], strict=True)
    ]
    config = {"models": models, "layers": [0, 1, "final"], "seeds": [0, 1], "epochs": 4, "batch_size": 50}
    mgc(
        "sweep",
        write_json(folder / "sweep.json", config),
        "--data",
        folder / "data",
        "--out",
        folder / "results",
    )
    return folder / "results"
