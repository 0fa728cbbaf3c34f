"""No command replaces or removes what is the user's."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import save_file

from helpers import command, mgc, refusal, write_csv, write_tones

QUICK = ["--model", "handcrafted", "--head", "knn:k=1"]
# Each command that writes one file, with the extension of that.
WRITERS = {
    "text": (["report", "run", "--out"], ".txt"),
    "md": (["report", "run", "--out"], ".md"),
    "csv": (["report", "run", "--format", "csv", "--out"], ".csv"),
    "latex": (["report", "run", "--out"], ".tex"),
    "html": (["report", "run", "--out"], ".html"),
    "json": (["report", "run", "--json", "--out"], ".json"),
    "junit": (["check", "run", "--expect", "pinned.csv", "--junit"], ".xml"),
    "model": (["export", "run", "--out"], ".mgc"),
    "table": (["extract", "data", "--model", "handcrafted", "--out", "run/features", "--csv"], ".csv"),
}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    files = sorted(write_tones(folder / "data", 3).glob("*/*"))
    write_csv(
        folder / "list.csv", [{"path": file.relative_to(folder), "label": file.parent.name} for file in files]
    )
    mgc("run", "list.csv", *QUICK, "--out", "run", cwd=folder)
    mgc("report", "run", "--out", "pinned.csv", cwd=folder)
    return folder


@pytest.fixture
def place(prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "place"))
    return tmp_path / "place"


def refuses_to_touch(path, *arguments):
    before = path.read_bytes()
    assert path.name in refusal(*arguments) and path.read_bytes() == before


@pytest.mark.parametrize("name", WRITERS)
def test_only_a_file_of_the_same_kind_is_replaced(name, place):
    arguments, extension = WRITERS[name]
    (place / f"mine{extension}").write_text("My own notes\n")
    (place / f"link{extension}").symlink_to("data/pop/01.wav")
    for victim in [
        "data/pop/01.wav",
        "list.csv",
        "run/features/manifest.json",
        "run/predictions.csv",
        f"mine{extension}",
        f"link{extension}",
    ]:
        refuses_to_touch(place / victim, *arguments, victim)
    (place / f"out{extension}").touch(0o600)
    for _ in range(2):
        mgc(*arguments, f"out{extension}")
    assert (place / f"out{extension}").stat().st_mode & 0o777 == 0o600
    assert "cannot write x.pdf as a .pdf file" in refusal(*arguments, "x.pdf")
    assert not (place / "x.pdf").exists()


@pytest.mark.parametrize("name", ["text", "junit", "model", "table"])
def test_links_pipes_and_devices_are_written_through(name, place):
    arguments, extension = WRITERS[name]
    link, target, pipe = (place / f"{stem}{extension}" for stem in ("link", "target", "pipe"))
    link.symlink_to(target.name)
    for _ in range(2):
        mgc(*arguments, link)
    assert link.is_symlink() and (expected := target.read_bytes())
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_bytes)
        mgc(*arguments, pipe)
    assert received.result() == expected and pipe.is_fifo()
    terminal, device = os.openpty()
    with open(terminal, "rb", 0) as screen, open(device, "wb") as own:  # noqa: PTH123
        if name == "text":  # which is short enough for a terminal's buffer
            mgc(*arguments, os.ttyname(own.fileno()))
            assert screen.read(8) == expected[:8]
    (place / "log").write_bytes(b"earlier\n")
    with (place / "log").open("ab") as log:
        subprocess.run(command(*arguments, f"/dev/fd/{log.fileno()}"), pass_fds=[log.fileno()], check=True)
    assert (place / "log").read_bytes() == b"earlier\n" + expected


@pytest.mark.parametrize(
    ("name", "content"),
    [("results.json", '{"format": 1, "results": [0.9]}'), ("predictions.csv", "track,label,guess\na,b,c\n")],
)
def test_results_that_mgc_did_not_write_stay(name, content, place):
    (place / "mine").mkdir()
    (place / "mine" / name).write_text(content)
    for arguments in (["run", "data", *QUICK], ["train", "run/features"], ["aggregate", "run"]):
        refuses_to_touch(place / "mine" / name, *arguments, "--out", "mine")
    assert [path.name for path in (place / "mine").iterdir()] == [name]


def test_foreign_plots_features_and_tables_stay(place):
    mgc("report", "run", "--plots", "plots")
    plot = next((place / "plots").iterdir())
    plot.write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    refuses_to_touch(plot, "report", "run", "--plots", "plots")

    (place / "mine/layer-final/pop").mkdir(parents=True)
    save_file({"features": np.ones((2, 3), "f4")}, file := place / "mine/layer-final/pop/01.safetensors")
    refuses_to_touch(file, "extract", "data", "--model", "handcrafted", "--out", "mine")

    mgc(*(sweep := ["sweep", "--data", "data", *QUICK, "--out", "sweep"]))
    refuses_to_touch(write_csv(place / "sweep/results.csv", [{"mine": 1}]), *sweep)

    mgc("export", "run", "--out", "model.mgc")
    refuses_to_touch(place / "model.mgc", "export", "model.mgc", "--rule", "product", "--out", "model.mgc")


def test_scratch_folders_lose_only_what_mgc_wrote(place):
    sweep = ["sweep", "--data", "data", *QUICK, "--out", "sweep"]
    mgc(*sweep, "--keep-features")
    scratch = next((place / "sweep/features").glob("handcrafted-*"))
    scratch = scratch.rename(f"{scratch}.scratch")
    job = next((place / "sweep/jobs").glob("handcrafted-*"))
    notes = [folder / "layer-final/notes.txt" for folder in (scratch, job / "refit/features")]
    for note in notes:
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text("mine")
    mgc(*sweep)
    mgc("export", "sweep", "--refit", "--out", "model.mgc")
    for note in notes:
        assert [path for path in note.parents[1].rglob("*") if path.is_file()] == [note]
