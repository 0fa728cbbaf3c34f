import types

import numpy as np
import pytest
import soundfile
import torch
import transformers

import mgc
from helpers import refusal, sound


def spectra(samples):
    return np.log1p(abs(np.fft.rfft(samples[: len(samples) // 64 * 64].reshape(-1, 64))))


class Counted:
    """`spectra`, but for one track."""

    def __init__(self, odd_one=None, fault=None):
        self.calls, self.odd_one, self.fault = 0, odd_one, fault

    def __call__(self, samples):
        self.calls += 1
        return self.fault(spectra(samples)) if np.array_equal(samples, self.odd_one) else spectra(samples)


def plugin(function, **keywords):
    return mgc.Plugin(function, **{"name": "mine", "sample_rate": 16000, "version": "1"} | keywords)


def test_whisper_as_a_plugin_gives_the_native_features(checkpoints):
    folder = checkpoints("whisper")
    prepare = transformers.AutoFeatureExtractor.from_pretrained(folder)
    encoder = transformers.AutoModel.from_pretrained(folder).encoder

    def whisper(samples):
        output = encoder(
            **prepare(samples, sampling_rate=16000, return_tensors="pt"), output_hidden_states=True
        )
        heard = -(-len(samples) // 320)
        return {2: output.hidden_states[2][0, :heard], "final": output.last_hidden_state[0, :heard]}

    wave = sound(22050 * 40)
    ours, native = (
        mgc.embed(wave, 22050, model=model, layers=[2, "final"])
        for model in (plugin(whisper, window=30), folder)
    )
    for layer, expected in native.items():
        np.testing.assert_allclose(ours[layer], expected, atol=1e-4 * expected.std())


def test_modules_of_pytorch_transformers_and_hear(checkpoints):
    wave, folder = sound(8000), checkpoints("wavlm-group-post")
    module = transformers.AutoModel.from_pretrained(folder, output_hidden_states=True).train()
    ours, native = (mgc.embed(wave, 16000, model=model, layers="all") for model in (plugin(module), folder))
    assert list(ours) == list(native) and module.training
    np.testing.assert_allclose(np.stack([*ours.values()]), np.stack([*native.values()]), atol=1e-4)

    model = torch.nn.Linear(100, 3).double()
    model.sample_rate = 8000
    hear = types.SimpleNamespace(
        load_model=lambda path="": model,
        get_timestamp_embeddings=lambda audio, model: (model(audio.unflatten(1, (-1, 100))), None),
    )
    frames = mgc.embed(wave, 8000, model=mgc.Plugin(hear, name="hear", version="1"))["final"]
    np.testing.assert_allclose(frames, model(torch.tensor(wave).double().view(-1, 100)).detach(), atol=1e-6)


def test_a_plugin_ranks_as_its_own_embeddings_do_and_its_version_is_the_key(songs, tmp_path):
    (tmp_path / "files").mkdir()
    for song in songs.rglob("*.wav"):
        np.save(tmp_path / "files" / song.stem, spectra(soundfile.read(song, dtype="float32")[0]).astype("f"))

    def calls(version):
        function = Counted()
        models = [plugin(function, version=version), tmp_path / "files"]
        rows = mgc.probe(songs, model=models, split="kfold:3", out=tmp_path / "study").predictions()
        mine, files = (rows[rows.name == name].filter(like="p_").to_numpy() for name in ("mine", "files"))
        assert mine.shape == (30, 3) and np.array_equal(mine, files)
        return function.calls - 1  # the trial

    assert [calls("1"), calls("1"), calls("2")] == [30, 0, 30]


def test_degradations_fusion_and_prediction(songs, tmp_path):
    mine, song = plugin(spectra), songs / "pop/song01.wav"
    settings = {"head": "knn", "pool": "mean", "conditions": ["clean", "white:-10"], "out": tmp_path / "run"}
    results = mgc.run(songs, model="handcrafted", fuse=mine, **settings)
    assert results.predictions().condition.value_counts().tolist() == [30, 30]
    assert mgc.Predictor(results, model=mine).predict(song)["genre"] in ("jazz", "pop", "rock")
    assert "trained on the plug-in mine" in refusal("predict", results.folder, song)
    with pytest.raises(mgc.InputError, match="versions differ"):
        mgc.Predictor(results, model=plugin(spectra, version="2"))


@pytest.mark.parametrize("pool", ["mean", "none"])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda frames: frames[10**6], "IndexError"),
        (lambda frames: frames * np.nan, "NaN"),
        (lambda frames: frames[:, :5], "width 5.*width 33"),
        (lambda frames: frames[:0], r"returned \[0, 33\]"),
        (lambda frames: None, "NoneType"),
    ],
)
def test_a_fault_names_the_plugin_and_the_track_and_loses_nothing(fault, message, pool, songs, tmp_path):
    faulty = Counted(soundfile.read(songs / "pop/song13.wav", dtype="float32")[0], fault)
    settings = {"head": "naive-bayes", "pool": pool, "out": tmp_path}
    with pytest.raises(mgc.InputError, match=message) as caught:
        mgc.sweep(songs, model=plugin(faulty), **settings)
    assert "mine" in str(caught.value) and "pop/song13.wav" in str(caught.value)
    assert message != "IndexError" or isinstance(caught.value.__cause__, IndexError)
    mended = Counted()
    mgc.sweep(songs, model=plugin(mended), **settings)
    assert faulty.calls + mended.calls == 30 + 3  # two trials and the failure


def test_a_fault_of_a_fused_plugin_loses_nothing_either(songs, model, tmp_path):
    faulty, mended = Counted(soundfile.read(songs / "pop/song13.wav", dtype="float32")[0], len), Counted()
    settings = {"model": model, "head": "naive-bayes", "out": tmp_path}
    with pytest.raises(mgc.InputError, match="mine failed on .*song13"):
        mgc.sweep(songs, fuse=plugin(faulty), **settings)
    mgc.sweep(songs, fuse=plugin(mended), **settings)
    assert faulty.calls + mended.calls == 30 + 3


def test_a_list_of_layers_ends_in_final():
    mine = plugin(lambda samples: [spectra(samples), -spectra(samples)])
    assert list(mgc.embed(sound(4000), 16000, model=mine, layers="all")) == ["0", "1", "final"]
    assert mgc.embed(sound(4000), 16000, model=mine)["final"].max() < 0
    with pytest.raises(AttributeError):
        mine.version = "2"


def test_what_cannot_be_a_plugin(songs, tmp_path):
    for keywords, kind, message in [
        ({"name": "handcrafted"}, mgc.InputError, "mgc's own"),
        ({"name": "whisper-base"}, mgc.InputError, "mgc's own"),
        ({"name": "a,b"}, mgc.InputError, "name has letters"),
        ({"sample_rate": None}, TypeError, "needs the sample_rate"),
        ({"sample_rate": 5}, mgc.InputError, "sample_rate"),
    ]:
        with pytest.raises(kind, match=message):
            plugin(spectra, **keywords)
    with pytest.raises(mgc.InputError, match="mine failed on the noise.*keys of its layers"):
        mgc.embed(sound(4000), 16000, model=plugin(lambda samples: {"deep": spectra(samples)}))
    with pytest.raises(mgc.InputError, match="two plug-ins have the name mine"):
        mgc.probe(songs, model=[plugin(spectra), plugin(spectra)], out=tmp_path)


def test_a_plugin_may_call_mgc(model):
    doubled = plugin(lambda samples: 2 * mgc.embed(samples, 16000, model=model)["final"])
    ours, native = (mgc.embed(sound(4000), 16000, model=one)["final"] for one in (doubled, model))
    np.testing.assert_array_equal(ours, 2 * native)
