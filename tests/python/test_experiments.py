"""`run`, `sweep`, `probe` and their results, against the command line."""

import inspect
import json
import re
import shutil

import pytest
import soundfile

import mgc
from helpers import contents, entries_of, read_csv, read_json
from helpers import mgc as program


def figures(folder):
    return [(entry["layer"], entry["track"]) for entry in read_json(folder / "results.json")["results"]]


@pytest.mark.parametrize(
    ("name", "keywords", "flags"),
    [
        (
            "run",
            {"layers": [1, "final"], "epochs": 3, "augment": "white:10"},
            "--layers 1,final --epochs 3 --augment white:10",
        ),
        (
            "sweep",
            {"head": ["knn", "xgboost:rounds=3"], "pool": "mean", "seed": range(2)},
            "--head knn,xgboost:rounds=3 --pool mean --seed 0,1",
        ),
        ("probe", {"split": "kfold:3", "skip_bad": True}, "--split kfold:3 --skip-bad"),
    ],
)
def test_python_gives_the_programs_results_to_the_bit(name, keywords, flags, songs, model, tmp_path, capfd):
    ours, theirs = tmp_path / "python", tmp_path / "program"
    getattr(mgc, name)(songs, model=model, out=ours, **keywords)
    assert capfd.readouterr() == ("", "")
    program(
        name,
        *(["--data"] if name == "sweep" else []),
        songs,
        "--model",
        model,
        *flags.split(),
        "--out",
        theirs,
    )
    assert figures(ours) == figures(theirs)
    assert contents(ours, "predictions.csv") == contents(theirs, "predictions.csv")
    assert contents(ours, "head.safetensors") == contents(theirs, "head.safetensors")
    configs = [read_json(folder / "results.json")["config"] | {"out": None} for folder in (ours, theirs)]
    assert configs[0] == configs[1]


def test_the_results_of_a_probe(songs, model, tmp_path):
    results = mgc.probe(songs, model=[model, "handcrafted"], split="kfold:3", out=tmp_path / "study")
    stored = read_json(tmp_path / "study/results.json")
    selected = {
        entry["name"]: entry["track"]["selected"]["accuracy"]["mean"]
        for entry in stored["results"]
        if entry.get("selected")
    }
    table = results.table()
    assert dict(zip(table.name, table.accuracy, strict=True)) == pytest.approx(selected)
    assert table.gap[1] == pytest.approx(table.accuracy[0] - table.accuracy[1]) and 0 < table.p[1] <= 1
    assert len(results.table(all_layers=True)) == len(entries_of(stored)) == 6
    assert results.metrics()["model/accuracy"] == pytest.approx(selected["model"])

    chosen = results.predictions().query("selected")
    assert chosen.groupby("name").track.nunique().tolist() == [30, 30] and len(chosen) == 60
    by_fold = (chosen.label == chosen["sum"]).groupby([chosen.name, chosen.fold]).mean()
    assert by_fold.groupby("name").mean().to_dict() == pytest.approx(selected)
    assert results.per_genre().f1.tolist() == [
        float(row["f1"]) for row in read_csv(tmp_path / "study/per_genre.csv")
    ]
    assert results.html() == (tmp_path / "study/report.html").read_text()
    assert repr(mgc.load(tmp_path / "study")) == program("report", tmp_path / "study").stdout


def test_users_text_stays_text(songs, tmp_path):
    for old, new in {"jazz": "NA", "pop": "=1+1", "rock": '"><b>'}.items():
        shutil.copytree(songs / old, tmp_path / "data" / new)
    results = mgc.run(tmp_path / "data", model="handcrafted", head="knn", out=tmp_path / "run")
    assert set(results.predictions().label) == set(results.per_genre().genre) == {"NA", "=1+1", '"><b>'}
    assert results._repr_html_().count("<") == 2


def test_results_never_show_a_later_run_in_their_folder(songs, tmp_path):
    first = mgc.run(songs, model="handcrafted", head="knn", out=tmp_path)
    mgc.run(songs, model="handcrafted", head="knn", out=tmp_path)
    assert len(first.table()) == 1
    mgc.run(songs, model="handcrafted", head="tree", out=tmp_path)
    with pytest.raises(mgc.InputError, match="a later run has replaced"):
        first.predictions()


def test_keywords_are_the_flags(songs, tmp_path):
    flags = set(re.findall(r"^  (?:-h,)?--([a-z-]+)", program("run", "--help").stdout, re.M)) - {
        "help",
        "json",
    }
    assert {flag.replace("-", "_") for flag in flags} | {"data"} == set(inspect.signature(mgc.run).parameters)
    assert "batch_size: Segments in each step" in mgc.run.__doc__
    for keywords, kind, message in [
        ({"epoch": 3}, TypeError, "Did you mean epochs"),
        ({"epochs": -3}, mgc.InputError, "--epochs"),
        ({"epochs": {}}, TypeError, "not dict"),
        ({"model": len}, TypeError, "mgc.Plugin"),
        ({"model": None}, mgc.InputError, "needs --model"),
    ]:
        with pytest.raises(kind, match=message):
            mgc.run(songs, out=tmp_path, **{"model": "handcrafted"} | keywords)
    with pytest.raises(mgc.InputError, match="no results.json"):
        mgc.load(songs)
    with pytest.raises(mgc.InputError, match="The presets are .*table1"):
        mgc.sweep(songs, config="table9", out=tmp_path)


def test_a_predictor_decides_as_the_program_does(songs, model, tmp_path):
    results = mgc.run(songs, model=model, layers=[1, 2], epochs=3, out=tmp_path / "run")
    song = songs / "pop/song01.wav"
    for source in (results.folder, mgc.export(results, tmp_path / "genres.mgc", refit=True)):
        expected = json.loads(program("predict", source, song, "--json").stdout)
        expected = {key: expected[key] for key in ("genre", "probabilities")}
        predictor = mgc.Predictor(source)
        assert predictor.predict(song) == predictor.predict(*soundfile.read(song)) == expected
    assert predictor.classes == ["jazz", "pop", "rock"]
    with pytest.raises(mgc.InputError, match="the array is silent"):
        predictor.predict(0 * soundfile.read(song)[0], 16000)
