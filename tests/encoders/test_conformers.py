"""MuQ and MERT-v2 against their authors' own code.

conformer_outputs.safetensors holds every layer of the two seeded checkpoints for sound(12345), from
the package muq 0.1.0 and from the classes in a public copy of the checkpoint's modeling_mert2.py.
"""

from pathlib import Path

import pytest
from safetensors.numpy import load_file

from families import open_reference
from helpers import features, mgc, write_audio
from reference import distance


@pytest.mark.parametrize("name", ["muq", "mert2"])
def test_mgc_and_the_references_give_the_authors_outputs(name, checkpoints, tmp_path):
    wave = write_audio(tmp_path / "data/a/one.wav", 12345, 24000)
    mgc("extract", tmp_path / "data", "--model", checkpoints(name), "--layers", "all", "--out", tmp_path)
    reference = open_reference(checkpoints(name))
    stored = load_file(Path(__file__).with_name("conformer_outputs.safetensors"))[name]
    for layer, own, expected in zip(reference.layer_names, reference.segments(wave), stored, strict=True):
        assert distance(features(tmp_path, layer, "a/one"), expected) < 2e-5
        assert distance(own, expected) < 2e-5
