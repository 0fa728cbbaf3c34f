"""Training on embeddings made elsewhere."""

import numpy as np
import pytest
from safetensors.numpy import save_file

from helpers import contents, mgc, read_csv, refusal


@pytest.fixture
def arrays():
    random = np.random.default_rng(0)
    # Values that float16 holds exactly, so that every form carries the same numbers.
    return {f"t{index}": (random.normal(index % 2, 1, (5, 7))).astype("f2") for index in range(12)}


def write_labels(path, arrays, header="track,label", name="{}"):
    rows = [f"{name.format(track)},g{index % 2}\n" for index, track in enumerate(arrays)]
    path.write_text(header + "\n" + "".join(rows))


@pytest.fixture
def folder(arrays, tmp_path):
    (tmp_path / "plain").mkdir()
    for track, array in arrays.items():
        np.save(tmp_path / "plain" / track, array.astype("f4"))
    write_labels(tmp_path / "plain/labels.csv", arrays)
    return tmp_path / "plain"


def test_every_form_trains_the_same_head(arrays, folder, tmp_path):
    forms = [
        lambda path, array: np.save(path, array),
        lambda path, array: np.save(path, np.asfortranarray(array.astype("f8"))),
        lambda path, array: np.save(path, array[None].astype("f4")),
        lambda path, array: save_file({"embedding": array}, f"{path}.safetensors"),
        lambda path, array: save_file({"features": array, "mask": np.ones(5)}, f"{path}.safetensors"),
    ]
    (tmp_path / "mixed").mkdir()
    for index, (track, array) in enumerate(arrays.items()):
        forms[index % len(forms)](tmp_path / "mixed" / track, array)
    write_labels(tmp_path / "labels.csv", arrays, "Path,Label", "audio/{}.wav")
    mgc("train", folder, "--epochs", 3, "--out", tmp_path / "a")
    mgc(
        "train",
        tmp_path / "mixed",
        "--labels",
        tmp_path / "labels.csv",
        "--epochs",
        3,
        "--out",
        tmp_path / "b",
    )
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_one_vector_for_each_track_and_copies_in_one_fold(arrays, folder, tmp_path):
    for index, track in enumerate(arrays):
        np.save(folder / track, arrays[f"t{index % 6}"][0].astype("f4" if index < 6 else "f8"))
    mgc("train", folder, "--epochs", 1, "--out", tmp_path / "run")
    folds = {row["track"]: row["fold"] for row in read_csv(tmp_path / "run/predictions.csv")}
    assert all(folds[f"t{index}"] == folds[f"t{index + 6}"] for index in range(6))


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.full((5, 7), np.nan), "t3.npy holds NaN"),
        (np.ones((7, 5)), "t3.npy has features of width 5"),
        (np.ones((2, 5, 7)), "t3.npy has the shape [2, 5, 7]"),
        (np.ones((0, 7)), "t3.npy has the shape [0, 7]"),
        (np.array([{}]), "t3.npy does not hold an array of little-endian floats"),
        (None, "names 1 track with no .npy"),
    ],
)
def test_bad_embeddings(array, words, folder, tmp_path):
    (folder / "t3.npy").unlink()
    if array is not None:
        np.save(folder / "t3", array)
    assert words in refusal("train", folder, "--out", tmp_path / "run")
