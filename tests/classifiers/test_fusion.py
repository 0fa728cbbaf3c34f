"""Joined layers, fused extractors, pooling over time, the search and fine-tuning."""

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from transformers import AutoModel

from helpers import (
    blobs,
    entries_of,
    features,
    mgc,
    mgc_json,
    read_folds,
    refusal,
    write_csv,
    write_tones,
)


@pytest.fixture
def data(tmp_path):
    return write_tones(tmp_path / "data")


def pooled(rows, pieces):
    edges = [len(rows) * piece // pieces for piece in range(pieces + 1)]
    cuts = [rows[first : max(end, first + 1)] for first, end in zip(edges, edges[1:], strict=False)]
    return np.stack([np.r_[cut.mean(0), cut.std(0)] for cut in cuts])


@pytest.mark.parametrize("head", ["logreg:c=0.1", "average:logreg:c=0.1"])
def test_fusion_matches_scikit_learn(head, data, model, tmp_path):
    mgc("extract", data, "--model", "logmel:mels=8", "--out", tmp_path / "mel")
    flags = [
        "--layers",
        "0+2",
        "--fuse",
        tmp_path / "mel",
        "--pool",
        "meanstd",
        "--pieces",
        3,
        "--head",
        head,
    ]
    mgc("run", data, "--model", model, *flags, "--out", tmp_path)
    mgc("extract", data, "--model", model, "--layers", "0,2", "--out", tmp_path / "features")
    fold = read_folds(tmp_path)[0]
    stores = [(tmp_path / "features", 0), (tmp_path / "features", 2), (tmp_path / "mel", "final")]
    parts = [
        [
            np.vstack([pooled(features(*store, track["id"]), 3) for track in fold[side]])
            for side in ("train", "test")
        ]
        for store in stores
    ]
    if head.startswith("logreg"):
        parts = [[np.hstack(side) for side in zip(*parts, strict=True)]]
    labels = np.repeat([track["label"] for track in fold["train"]], 3)
    reference = make_pipeline(StandardScaler(), LogisticRegression(C=0.1))
    expected = np.mean([reference.fit(train, labels).predict_proba(test) for train, test in parts], 0)
    np.testing.assert_allclose(fold["probabilities"], expected, atol=0.01)


def test_a_sweep_joins_layers_as_a_run_does_also_under_noise(data, model, tmp_path):
    flags = ["--model", model, "--layers", "1,0-2+", "--fuse", "handcrafted:clip=0.2", "--head", "logreg"]
    flags += ["--augment", "white:20", "--conditions", "white:0"]
    run = entries_of(mgc_json("run", data, *flags, "--out", tmp_path / "run"))
    sweep = entries_of(mgc_json("sweep", "--data", data, *flags, "--out", tmp_path / "sweep"))
    assert [entry["layer"] for entry in run] == ["1", "1", "0+1+2", "0+1+2"]
    assert [(entry["layer"], entry["segment"]) for entry in sweep] == [
        (entry["layer"], entry["segment"]) for entry in run
    ]


def test_the_weighted_sum_finds_the_layer_that_knows_and_is_drawn(data, model, tmp_path):

    mgc("extract", data, "--model", model, "--layers", "0-2", "--out", tmp_path / "store")
    random = np.random.default_rng(0)
    for file in sorted(tmp_path.glob("store/layer-*/*/*")):
        with safe_open(file, "np") as stored:
            metadata = stored.metadata()
        signal = ["jazz", "pop", "rock"].index(file.parent.name) == np.arange(48) % 3
        rows = random.standard_normal((100, 48)) + signal * (file.parents[1].name == "layer-1")
        save_file({"features": rows.astype(np.float32)}, file, metadata)
    flags = ["--layers", "all+", "--head", "layer-sum", "--epochs", 20, "--batch-size", 100]
    entry = mgc_json("train", tmp_path / "store", *flags, "--out", tmp_path / "run")["results"][0]
    for fold in entry["folds"]:
        weights = {part["layer"]: part["weight"] for part in fold["layer_weights"]}
        assert weights["layer 1"] > 0.6 and sum(weights.values()) == pytest.approx(1)
    mgc("report", tmp_path / "run", "--plots", tmp_path / "plots")
    assert "layer 1" in next(tmp_path.glob("plots/layer-weights-*")).read_text()


@pytest.mark.parametrize("head", ["stats-pool", "attentive-pool", "cross-attention"])
def test_heads_over_time_match_pytorch_and_learn(head, data, model, tmp_path):
    flags = ["--model", model, "--layers", "0+1", "--head", head, "--epochs", 40, "--out", tmp_path]
    entry = mgc_json("run", data, *flags)["results"][0]
    fold = read_folds(tmp_path)[0]
    assert (
        entry["segment"]["accuracy"] is None
        and fold["epochs"][-1]["train_loss"] < 0.7 * fold["epochs"][0]["train_loss"]
    )
    state = {name: torch.tensor(tensor) for name, tensor in fold["head"].items()}

    def dense(name, x):
        return x @ state[f"{name}.weight"].T + state[f"{name}.bias"]

    for track, found in zip(fold["test"], fold["probabilities"], strict=True):
        x = torch.tensor(np.hstack([features(tmp_path / "features", layer, track["id"]) for layer in (0, 1)]))
        x = (x - state["scaler.shift"]) * state["scaler.factor"]
        if head == "cross-attention":
            own = [dense(f"project.{part}", half).relu() for part, half in enumerate(x.chunk(2, 1))]
            qkv = [dense(f"qkv.{part}", own[part]).view(-1, 3, 4, 32).permute(1, 2, 0, 3) for part in (0, 1)]
            heard = [
                (qkv[part][0] @ qkv[1 - part][1].mT / 32**0.5).softmax(2) @ qkv[1 - part][2]
                for part in (0, 1)
            ]
            x = torch.cat(
                [own[part] + dense(f"out.{part}", heard[part].transpose(0, 1).flatten(1)) for part in (0, 1)],
                1,
            )
        else:
            x = dense("project.0", x).relu()
        weights = (
            dense("score", dense("attention", x).tanh()) if head != "stats-pool" else torch.zeros(len(x), 1)
        ).softmax(0)
        mean = (weights * x).sum(0)
        expected = dense("classify", torch.cat([mean, ((weights * (x - mean) ** 2).sum(0) + 1e-5).sqrt()]))
        np.testing.assert_allclose(found, expected.softmax(0), atol=1e-4)


@pytest.mark.parametrize("variant", ["wav2vec2-group-post", "wavlm-layer-pre"])
def test_fine_tuned_blocks_have_moved_and_run_in_transformers(variant, checkpoints, data, tmp_path):
    flags = [
        "--layers",
        1,
        "--head",
        "finetune:frames=24",
        "--epochs",
        15,
        "--patience",
        15,
        "--learning-rate",
        1e-3,
    ]
    mgc("run", data, "--model", checkpoints(variant), *flags, "--out", tmp_path)
    fold = read_folds(tmp_path)[0]
    assert fold["epochs"][-1]["train_loss"] < 0.7 * fold["epochs"][0]["train_loss"]
    tuned = {name: torch.tensor(tensor) for name, tensor in fold["head"].items()}
    weight, bias = tuned.pop("classify.weight"), tuned.pop("classify.bias")
    reference = AutoModel.from_pretrained(checkpoints(variant)).eval()
    assert {name.split(".")[2] for name in tuned if "dense" in name} == {"1", "2"}
    assert fold["best_epoch"] > 1
    assert all(
        not torch.equal(tensor, reference.state_dict()[name])
        for name, tensor in tuned.items()
        if "weight" in name
    )
    reference.load_state_dict(tuned, strict=False)
    for track, found in zip(fold["test"], fold["probabilities"], strict=True):
        stored = torch.tensor(features(tmp_path / "features", 1, track["id"]))[None]

        def start_there(_module, _input, output, stored=stored):
            return (stored, *output[1:]) if isinstance(output, tuple) else stored

        with torch.no_grad(), reference.encoder.layers[0].register_forward_hook(start_there):
            mean = reference(torch.zeros(1, 8000)).last_hidden_state[0].mean(0)
        np.testing.assert_allclose(found, (30 * (weight @ mean + bias)).softmax(0), atol=1e-3)


def test_a_search_keeps_the_head_that_validates_best(tmp_path):
    table = write_csv(tmp_path / "t.csv", blobs())
    heads = ["knn:k=1", "knn:k=15", "tree:depth=1"]
    alone = {
        head: mgc_json("train", table, "--head", head, "--out", tmp_path)["results"][0] for head in heads
    }
    entry = mgc_json("train", table, "--head", "search:knn:k=1/15+tree:depth=1", "--out", tmp_path)[
        "results"
    ][0]
    for index, fold in enumerate(entry["folds"]):
        scores = {head: alone[head]["folds"][index]["validation"]["accuracy"]["sum"] for head in heads}
        assert fold["search"]["validation_accuracy"] == scores and scores[fold["search"]["chosen"]] == max(
            scores.values()
        )
        assert (
            entry["track"]["sum"]["accuracy"]["folds"][index]
            == alone[fold["search"]["chosen"]]["track"]["sum"]["accuracy"]["folds"][index]
        )


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--head", "layer-sum"], "--layers 2+5+8"),
        (["--head", "layer-sum", "--fuse", "handcrafted"], "differ in width"),
        (["--head", "finetune"], "has 0 above layer final"),
        (["--head", "finetune", "--layers", "0+1"], "one layer of one model"),
        (["--head", "finetune", "--layers", 1, "--pool", "mean"], "--pool"),
        (["--head", "search:svm"], "2 to 100 heads"),
        (["--head", "search:svm:dropout=0/0.5"], '"dropout"'),
        (["--head", "ensemble:svm+stats-pool"], "whole tracks"),
        (["--pieces", 3], "--pool mean"),
        (["--fuse", "waveform"], "no features to fuse"),
        (["--layers", "1+9"], "no layer 9"),
    ],
)
def test_what_cannot_work_is_refused_before_extraction(flags, words, data, model, tmp_path):
    assert words in refusal("run", data, "--model", model, *flags, "--out", tmp_path / "run")
    assert not list(tmp_path.glob("run/**/*.safetensors"))


def test_two_built_in_models_of_one_kind_are_fused(data, tmp_path):
    flags = ["--model", "logmel:mels=8", "--fuse", "logmel:mels=12", "--pool", "mean", "--head", "logreg"]
    mgc("run", data, *flags, "--out", tmp_path / "run")
    assert read_folds(tmp_path / "run")[0]["head"]["0.weight"].shape == (3, 20)


def test_joined_layers_stand_beside_all_single_ones(data, model, tmp_path):
    flags = ["--model", model, "--layers", "all,1+2", "--pool", "mean", "--head", "knn"]
    layers = [
        entry["layer"] for entry in entries_of(mgc_json("run", data, *flags, "--out", tmp_path / "run"))
    ]
    assert {"0", "1", "2", "final", "1+2"} <= set(layers)
