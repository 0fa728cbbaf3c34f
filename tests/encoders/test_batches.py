"""LibTorch's operations, which a GPU runs, take tracks of any lengths together."""

import pytest

from helpers import contents, features, mgc, write_audio
from reference import distance

BATCHED = {"MGC_KERNELS": "libtorch"}


@pytest.mark.parametrize("name", ["wav2vec2-group-post", "wavlm-layer-pre", "ast", "whisper"])
def test_a_track_in_a_batch_has_the_features_that_it_has_alone(name, checkpoints, tmp_path):
    lengths = [4000] * 10 + [40_000, 5000, 40_000]  # with a full batch, and with several windows
    for index, samples in enumerate(lengths):
        write_audio(tmp_path / f"data/a/{index}.wav", samples, seed=index)
    window = [] if name in ("ast", "whisper") else ["--window", 1]
    arguments = ["extract", tmp_path / "data", "--model", checkpoints(name), *window, "--layers"]
    mgc(*arguments, "1,final", "--device", "cpu", "--out", tmp_path / "alone")
    mgc(*arguments, "1,final", "--out", tmp_path / "batched", env=BATCHED)
    for layer in (1, "final"):  # the second goes on from the first
        mgc(*arguments, layer, "--threads", 1, "--out", tmp_path / "again", env=BATCHED)
        for index in range(len(lengths)):
            found = [features(tmp_path / store, layer, f"a/{index}") for store in ("batched", "alone")]
            assert distance(*found) < 2e-5
    assert contents(tmp_path / "again/layer-final") == contents(tmp_path / "batched/layer-final")
