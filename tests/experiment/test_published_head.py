"""The head and the procedure that the paper's tables came from, against PyTorch."""

import statistics

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch.nn.functional import cross_entropy

import reference_head
from helpers import contents, mgc, read_json

FLAGS = ["--head", "paper-mlp", "--epochs", 8, "--patience", 3, "--batch-size", 500]


@pytest.fixture(scope="module")
def embeddings(tmp_path_factory):
    """A test fold has 9,000 segments, which go through the first layer in two pieces."""
    folder, random = tmp_path_factory.mktemp("embeddings"), np.random.default_rng(0)
    centres = 0.5 * random.standard_normal((3, 10))
    for index in range(90):
        character = 3 + centres[index % 3] + 0.4 * random.standard_normal(10)
        np.save(folder / f"t{index}", (character + random.standard_normal((300, 10))).astype("f4"))
    (folder / "labels.csv").write_text("track,label\n" + "".join(f"t{i},{i % 3}\n" for i in range(90)))
    return folder


def folds_of(run, embeddings):
    for fold in read_json(run / "results.json")["results"][0]["folds"]:
        folder = run / fold["folder"]
        lists = read_json(folder / "fold.json")
        segments = {
            role: reference_head.Segments.of(
                [torch.from_numpy(np.load(embeddings / f"{track['id']}.npy")) for track in lists[role]],
                [int(track["label"]) for track in lists[role]],
            )
            for role in ("train", "validation", "test")
        }
        yield folder, lists, segments


def load_head(folder, dropout):
    head = reference_head.make_paper_head(10, 3, dropout)
    head.load_state_dict(load_file(folder / "head.safetensors"))
    return head


def stored(folder, role):
    return load_file(folder / f"{role}.safetensors")["probabilities"]


@pytest.mark.parametrize("kernels", ["", "libtorch"])
def test_training_mode_uses_the_test_folds_statistics_and_validation_does_not(kernels, embeddings, tmp_path):
    deviations = ["--double-softmax", "--test-in-training-mode", "--dropout", 0]
    mgc("train", embeddings, *FLAGS, *deviations, "--out", tmp_path, env={"MGC_KERNELS": kernels})
    for folder, lists, segments in folds_of(tmp_path, embeddings):
        head = load_head(folder, dropout=0)
        validation = reference_head.predict_logits(head, segments["validation"]).softmax(1)
        torch.testing.assert_close(stored(folder, "validation"), validation)
        doubled = cross_entropy(validation, segments["validation"].labels)
        assert lists["epochs"][lists["best_epoch"] - 1]["validation_loss"] == pytest.approx(float(doubled))
        proper = reference_head.predict_logits(head, segments["test"]).softmax(1)
        published = head.train()(segments["test"].values).softmax(1).detach()
        torch.testing.assert_close(stored(folder, "test"), published, atol=1e-4, rtol=0)
        assert (published - proper).abs().max() > 0.01


def test_training_mode_drops_units_and_changes_nothing_but_the_test(embeddings, tmp_path):
    mgc("train", embeddings, *FLAGS, "--out", tmp_path / "off")
    mgc("train", embeddings, *FLAGS, "--test-in-training-mode", "--out", tmp_path / "on")
    for name in ("head.safetensors", "validation.safetensors"):
        assert sorted(contents(tmp_path / "on", name).values()) == sorted(
            contents(tmp_path / "off", name).values()
        )
    torch.manual_seed(0)
    for (off, _, segments), (on, _, _) in zip(
        *(folds_of(tmp_path / run, embeddings) for run in ("off", "on")), strict=True
    ):
        head = load_head(off, dropout=0.4)
        proper = reference_head.predict_logits(head, segments["test"]).softmax(1)
        torch.testing.assert_close(stored(off, "test"), proper)
        noise = (head.train()(segments["test"].values).softmax(1).detach() - proper).abs().mean()
        assert (stored(on, "test") - proper).abs().mean() == pytest.approx(float(noise), rel=0.05)


@pytest.mark.parametrize("deviations", [[], ["--double-softmax"]], ids=["plain", "doubled"])
def test_learns_as_pytorch_does(deviations, embeddings, tmp_path):
    mgc("train", embeddings, *FLAGS, *deviations, "--out", tmp_path)
    entry, losses = read_json(tmp_path / "results.json")["results"][0], {"mgc": [], "pytorch": []}
    torch.manual_seed(0)
    for folder, _, segments in folds_of(tmp_path, embeddings):
        settings = entry["head_settings"] | {"head": "paper-mlp"}
        reference = reference_head.fit(segments["train"], segments["validation"], 3, settings)
        for name, head in (("mgc", load_head(folder, 0.4)), ("pytorch", reference)):
            # The doubled softmax makes a head overconfident, which the plain loss shows.
            logits = reference_head.predict_logits(head, segments["test"])
            losses[name].append(float(cross_entropy(logits, segments["test"].labels)))
    assert statistics.mean(losses["mgc"]) == pytest.approx(statistics.mean(losses["pytorch"]), rel=0.08)


def test_a_last_batch_of_one_row_trains(embeddings, tmp_path):
    mgc("train", embeddings, *FLAGS, "--batch-size", 8999, "--out", tmp_path)
    for folder, _, segments in folds_of(tmp_path, embeddings):
        assert len(segments["train"].labels) == 9000
        assert all(tensor.isfinite().all() for tensor in load_file(folder / "head.safetensors").values())
