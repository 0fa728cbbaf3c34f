"""The forms that checkpoints come in, and the ways in which they are broken."""

import json
import os
import shutil
import struct

import pytest
import torch
from safetensors.torch import load_file, save_file

from helpers import contents, edit_json, features, mgc, read_json, refusal, write_audio
from reference import Reference, distance

POSITION = "encoder.pos_conv_embed.conv."


@pytest.fixture
def extract(tmp_path):
    write_audio(tmp_path / "clip/a/x.wav", 9000)

    def run(model, *flags):
        mgc("extract", tmp_path / "clip", "--model", model, "--out", tmp_path / "out", *flags)
        return features(tmp_path / "out", flags[1] if flags else "final", "a/x")

    return run


@pytest.fixture
def refuse(data, model, tmp_path):
    def run():
        message = refusal("extract", data, "--model", model, "--out", tmp_path / "out")
        assert not list(tmp_path.glob("out/layer-*"))
        return message

    return run


def take_weights(model):
    state = {name: tensor.clone() for name, tensor in load_file(model / "model.safetensors").items()}
    (model / "model.safetensors").unlink()
    return state


def save(state, model, form, **options):
    path = model / ("model.safetensors" if form == "safetensors" else "pytorch_model.bin")
    if form == "safetensors":
        save_file(state, path)
    else:
        torch.save(state, path, _use_new_zipfile_serialization=form == "zip", **options)
    return path


FORMS = ["safetensors", "zip", "legacy"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16, torch.float64])
def test_forms_and_types_match_transformers(form, dtype, model, extract, tmp_path):
    state = {name: tensor.to(dtype) for name, tensor in take_weights(model).items()}
    save(state | {"steps": torch.tensor(7)}, model, form)
    reference = Reference(model)
    wave = write_audio(tmp_path / "clip/a/x.wav", 9000)
    assert distance(extract(model), reference(reference.prepare(wave))[-1][0]) < 2e-5


@pytest.mark.parametrize("form", ["zip", "legacy"])
def test_views_parameters_and_newer_pickles(form, model, extract):
    expected = extract(model)
    state = Reference(model).model.state_dict(keep_vars=True)  # an OrderedDict with _metadata
    take_weights(model)
    name = "feature_projection.projection.weight"
    state[name] = torch.cat([torch.ones(1, 48), state[name].detach().t()])[1:].t()
    save(state, model, form, pickle_protocol=4)
    assert (extract(model) == expected).all()


@pytest.mark.parametrize("form", ["model.safetensors", "pytorch_model.bin"])
def test_shards(form, model, extract, refuse, tmp_path):
    expected = extract(model)
    state = take_weights(model)
    shard_of = {name: f"{index % 3}-{form}" for index, name in enumerate(state)}
    for shard in set(shard_of.values()):
        part = {name: tensor for name, tensor in state.items() if shard_of[name] == shard}
        (save_file if "safetensors" in form else torch.save)(part, model / shard)
    (model / f"{form}.index.json").write_text(json.dumps({"weight_map": shard_of}))
    assert (extract(model) == expected).all()
    shutil.rmtree(tmp_path / "out")
    (model / f"1-{form}").unlink()
    assert f"lacks the shard 1-{form}" in refuse()


def test_prefix_task_head_and_both_weight_norm_names(model, extract):
    expected = extract(model)
    state = take_weights(model)
    names = {"weight_g": "parametrizations.weight.original0", "weight_v": "parametrizations.weight.original1"}
    pair = {old: state.pop(POSITION + old, state.pop(POSITION + new, None)) for old, new in names.items()}
    for spelling in (pair, {names[old]: tensor for old, tensor in pair.items()}):
        whole = state | {POSITION + name: tensor for name, tensor in spelling.items()}
        prefixed = {f"wav2vec2.{name}": tensor for name, tensor in whole.items()}
        save(prefixed | {"lm_head.weight": torch.ones(32, 48)}, model, "safetensors")
        assert (extract(model) == expected).all()


def test_old_and_new_ast_names(checkpoints, extract, tmp_path):
    model = shutil.copytree(checkpoints("ast"), tmp_path / "ast")
    expected = extract(model)
    new = Reference(model).model.state_dict()
    old = take_weights(model)
    assert any("q_proj" in name for name in new) and any("attention.query" in name for name in old)
    for state in (old, new):
        save(
            {f"audio_spectrogram_transformer.{name}": tensor for name, tensor in state.items()}, model, "zip"
        )
        assert (extract(model) == expected).all()


def test_omitted_settings_take_transformers_defaults(checkpoints, extract, tmp_path):
    model = shutil.copytree(checkpoints("wavlm-group-post"), tmp_path / "wavlm")
    write_audio(tmp_path / "clip/a/x.wav", 300_000)
    expected = extract(model)
    config = read_json(model / "config.json")
    for key in ("max_bucket_distance", "num_buckets", "layer_norm_eps", "conv_bias", "conv_kernel"):
        del config[key]
    (model / "config.json").write_text(json.dumps(config))
    preprocessor = read_json(model / "preprocessor_config.json")
    (model / "preprocessor_config.json").unlink()
    (model / "processor_config.json").write_text(json.dumps({"feature_extractor": preprocessor}))
    assert (extract(model) == expected).all()


def test_blocks_past_the_deepest_layer_are_not_read(model, extract, refuse, tmp_path):
    expected = extract(model, "--layers", "1")
    save(
        {name: tensor for name, tensor in take_weights(model).items() if ".layers.1." not in name},
        model,
        "zip",
    )
    assert (extract(model, "--layers", "1") == expected).all()
    shutil.rmtree(tmp_path / "out")
    assert "pytorch_model.bin lacks the tensor encoder.layers.1." in refuse()


@pytest.mark.parametrize("form", FORMS)
def test_cut_short(form, model, refuse):
    path = save(take_weights(model), model, form)
    for size in (path.stat().st_size - 100, 3000, 5):
        os.truncate(path, size)
        assert f"{path.name} " in (message := refuse()) and "cut short" in message


def test_wrong_shape(model, refuse):
    save(take_weights(model) | {"encoder.layer_norm.bias": torch.ones(47)}, model, "safetensors")
    assert "has the shape [47], and config.json implies [48]" in refuse()


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"shape": [10**6, 10**6], "data_offsets": [0, 4 * 10**12]}, "needs 4000000000000 bytes"),
        ({"shape": [2**40, 2**40], "data_offsets": [0, 0]}, "impossible shape"),
        ({"shape": [2], "data_offsets": [0, 4]}, "its shape [2] needs 8"),
        ({"shape": [-1], "data_offsets": [0, 4]}, "negative"),
    ],
)
def test_safetensors_that_lie_about_sizes(entry, words, model, refuse):
    header = json.dumps({"x": {"dtype": "F32"} | entry}).encode()
    (model / "model.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + bytes(16))
    assert words in refuse()


def test_pickle_that_lies_about_sizes(model, refuse):
    path = save({"x": torch.ones(777)}, model, "legacy")
    take_weights(model)
    path.write_bytes(
        path.read_bytes().replace(b"M" + struct.pack("<H", 777), b"J" + struct.pack("<i", 2**30))
    )
    assert "x of shape [1073741824] needs" in refuse()


def test_a_flipped_bit_in_a_zip(model, refuse):
    state = take_weights(model)
    path = save(state, model, "zip")
    content = bytearray(path.read_bytes())
    content[content.index(state["encoder.layer_norm.bias"].numpy().tobytes())] ^= 1
    path.write_bytes(content)
    assert "is damaged: CRC error" in refuse()


@pytest.mark.parametrize("form", ["zip", "legacy"])
def test_code_is_refused_and_not_run(form, model, refuse, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    save(take_weights(model) | {"extra": MakesFolder()}, model, form)
    assert "holds code: it refers to posix.mkdir" in refuse()
    assert not (tmp_path / "ran").exists()


def test_git_lfs_pointer_and_missing_preprocessor(model, refuse):
    (model / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\n")
    assert "git lfs pull" in refuse()
    (model / "preprocessor_config.json").unlink()
    assert "lacks preprocessor_config.json" in refuse()


@pytest.mark.parametrize(
    "option",
    [
        {"add_adapter": True},
        {"adapter_attn_dim": 16},
        {"conv_pos_batch_norm": True},
        {"deepnorm": True},
        {"feature_extractor_cqt": True},
        {"hidden_act": "gelu_new"},
        {"feat_extract_activation": "relu"},
        {"feat_extract_norm": "batch"},
        {"model_type": "encodec"},
        {"num_hidden_layers": 10**9},
        {"hidden_size": "wide"},
    ],
    ids=lambda option: next(iter(option)),
)
def test_options_that_are_not_implemented_are_refused_by_name(option, model, refuse):
    edit_json(model / "config.json", **option)
    assert next(iter(option)) in (message := refuse()) and "config.json" in message


def test_non_finite_features_are_never_stored(model, data, tmp_path):
    mgc("extract", data, "--model", model, "--out", tmp_path / "out")
    before = contents(tmp_path / "out")
    state = take_weights(model)
    state["encoder.layers.2.feed_forward.output_dense.weight"][0, 0] = float("inf")
    save(state, model, "safetensors")
    assert "NaN or infinity at layer final" in refusal(
        "extract", data, "--model", model, "--out", tmp_path / "out"
    )
    assert contents(tmp_path / "out") == before


def test_a_checkpoint_saved_without_checksums(data, model, tmp_path):
    mgc("extract", data, "--model", model, "--out", tmp_path / "expected")
    torch.serialization.set_crc32_options(False)
    try:
        torch.save(load_file(model / "model.safetensors"), model / "pytorch_model.bin")
    finally:
        torch.serialization.set_crc32_options(True)
    (model / "model.safetensors").unlink()
    mgc("extract", data, "--model", model, "--out", tmp_path / "found")
    assert distance(*(features(tmp_path / out, "final", "jazz/jazz0") for out in ("found", "expected"))) == 0
