"""An installed mgc, its library, and what helps at the prompt."""

import re
import subprocess

import pytest
import torch

from helpers import MGC, ROOT, mgc, mgc_json, read_csv, refusal, write_tones


def call(*arguments, **options):
    done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    call("cmake", "--install", MGC.parent, "--component", "mgc", "--prefix", folder / "before")
    return (folder / "before").rename(folder / "moved here")


def test_an_installation_needs_neither_the_checkout_nor_python(installed, model, tmp_path):
    program, bare = installed / "bin/mgc", {"cwd": tmp_path, "env": {"PATH": ""}}
    for library in re.findall(r"=> (.+) \(", call("ldd", program)):
        assert library.startswith((str(installed), "/lib", "/usr/lib")), library
    assert str(installed / "share/mgc/configs") in call(program, "info", **bare)
    write_tones(tmp_path / "data")
    call(
        program, "sweep", "proper", "--model", model, "--epochs", 1, "--data", "data", "--out", "out", **bare
    )
    assert len(call(program, "predict", "out", "data/pop", **bare).splitlines()) == 7


def test_another_project_uses_the_library(installed, tmp_path):
    """The programs are those of docs/building.md."""
    page = (ROOT / "docs/building.md").read_text()
    (tmp_path / "CMakeLists.txt").write_text(re.search(r"```cmake\n(.*?)```", page, re.S)[1])
    for name, program in zip(["probe", "genre"], re.findall(r"```cpp\n(.*?)```", page, re.S), strict=True):
        (tmp_path / f"{name}.cpp").write_text(program)
    call("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={installed}")
    call("cmake", "--build", tmp_path / "build")
    data = write_tones(tmp_path / "data")
    results = mgc_json(
        "run",
        data,
        "--model",
        "handcrafted",
        "--head",
        "svm",
        "--split",
        "kfold:5",
        "--out",
        tmp_path / "same",
    )
    accuracy = results["results"][0]["track"]["sum"]["accuracy"]["mean"]
    assert float(call(tmp_path / "build/probe", data, tmp_path / "run")) == pytest.approx(accuracy, abs=1e-5)
    assert read_csv(tmp_path / "run/predictions.csv") == read_csv(tmp_path / "same/predictions.csv")
    assert call(tmp_path / "build/genre", tmp_path / "run", data / "rock/02.wav") == "rock\n"


def test_versions_and_info(tmp_path):
    assert (
        f"(LibTorch {torch.__version__.split('+')[0]}, CUDA {torch.version.cuda or 'none'})"
        in mgc("--version").stdout
    )
    (tmp_path / "hub/models--a--b-c/blobs").mkdir(parents=True)
    (tmp_path / "hub/models--a--b-c/blobs/1").write_bytes(bytes(1234))
    info = mgc_json("info", env={"HF_HOME": tmp_path, "HF_HUB_CACHE": None})
    assert info["cache"]["repositories"] == {"a/b-c": 1234} and "table1" in info["presets"]
    assert len(info["devices"]) == 1 + torch.cuda.device_count() and info["instruction_sets"]


def test_every_command_has_an_example():
    names = re.findall(r"^  ([a-z]+)  ", mgc("--help").stdout, re.M)
    assert len(names) == 19
    for name in names:
        assert f"mgc {name}" in mgc(name, "--help").stdout.split("Example:")[1]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("predcit a b", "predict"),
        ("run DATA --modle x", "--model"),
        ("predict a b --timline", "--timeline"),
        ("run DATA --model wavlm-larg", "wavlm-large"),
        ("run DATA --model handcraft", "handcrafted"),
        ("run DATA --model logmel --head forrest", "forest"),
        ("run DATA --model logmel --head forest:tres=3", "trees"),
        ("run DATA --model logmel --split kflod:3", "kfold"),
        ("run DATA --model logmel --pool maen", "mean"),
        ("sweep tabel1", "table1"),
    ],
)
def test_a_mistyped_name_suggests_the_right_one(typed, meant, data, tmp_path):
    arguments = [data if word == "DATA" else word for word in typed.split()]
    assert f"Did you mean {meant}?" in refusal(
        *arguments, *(["--out", tmp_path / "o"] if "DATA" in typed else [])
    )


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("pre", "predict"),
        ("run d --pre", "--precision"),
        ("run d --precision ''", "exact fast"),
        ("sweep tab", "table1 table2"),
        ("run ''", ""),
    ],
)
def test_completion(typed, offered):
    script = mgc("completion", "bash").stdout
    ask = f'COMP_WORDS=(mgc {typed}); COMP_CWORD={len(typed.split())}; _mgc; echo "${{COMPREPLY[*]}}"'
    assert call("bash", "-c", script + ask).strip() == offered
