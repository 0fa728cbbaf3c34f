"""The docs' commands run as they stand, on small stand-ins for the data and the models."""

import gzip
import itertools
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from helpers import MGC, ROOT, blobs, ffmpeg, read_csv, sound, write_audio, write_csv, write_tagged

# The others use what these make.
FIRST = [ROOT / page for page in ("README.md", "docs/data.md", "docs/networks.md")]
PAGES = FIRST + sorted(set((ROOT / "docs").glob("*.md")) - set(FIRST))


def commands_of(page):
    """Those that set up, test or benchmark are left out."""
    text = page.read_text().replace("\\\n", "")
    return re.findall(r"^    ((?:build/mgc|mgc|ffmpeg|scripts/export_torchscript.py) .*)", text, re.M)


def write_gtzan(place, hub):
    """In two genres, twelve artists' tracks, which lie in all parts of the published splits."""
    paper, filtered, artists = (
        {row["track"]: list(row.values())[1] for row in read_csv(ROOT / f"configs/{name}.csv")}
        for name in ("paper_folds", "gtzan_fault_filtered", "gtzan_artists")
    )
    chosen = {}
    for genre, fold in itertools.product(("disco", "country"), "123"):
        for part in ("train", "validation", "test", "train"):
            name = next(
                name
                for name in artists
                if name.startswith(genre)
                and (paper[name], filtered.get(name)) == (fold, part)
                and artists[name] not in chosen
            )
            chosen[artists[name]] = f"{genre}/{name}.wav"
    tracks = list(chosen.values())
    for seed, track in enumerate(tracks):
        write_audio(place / "gtzan-mp3" / track, 6000, 22050, seed)
    (place / "my-embeddings").mkdir()
    for seed, track in enumerate(tracks):
        np.save(place / "my-embeddings" / Path(track).stem, np.random.default_rng(seed).random((3, 4, 5)))
    members = {f"genres/{track}": (place / "gtzan-mp3" / track).read_bytes() for track in tracks}
    hub.publish_gtzan(members | {"genres/disco/jazz.00054.wav": b"damaged, as in the real archive"})


def write_tables(place):
    table = write_csv(place / "tracks.csv", blobs())
    (place / "tracks.csv.gz").write_bytes(gzip.compress(table.read_bytes()))
    write_csv(place / "features_30_sec.csv", [row | {"length": 1} for row in blobs()])
    spotify = [
        {"track_genre": row.pop("genre"), "key": index % 12, "time_signature": 3 + index % 2} | row
        for index, row in enumerate(blobs(300, 60))
    ]
    (place / "spotify_tracks.csv.gz").write_bytes(
        gzip.compress(write_csv(place / "s.csv", spotify).read_bytes())
    )
    (place / "embeddings").mkdir()
    for index in range(12):
        np.save(place / f"embeddings/{index}.npy", np.random.default_rng(index).random((3, 5)))
    write_csv(place / "labels.csv", [{"track": index, "label": "ab"[index % 2]} for index in range(12)])


def write_new_music(place):
    for seed, genre in enumerate(["country", "Disco", "Experimental"], 100):
        write_audio(place / f"music/{genre}/{seed}.wav", 6000, 22050, seed)
    write_audio(place / "song.wav", 70_000, seed=200)
    ffmpeg("-i", place / "song.wav", place / "song.mp3")
    genres = re.search(r"(    from,to\n(?:    .*\n)+)", (ROOT / "docs/trust.md").read_text())[1]
    for seed in range(6):
        tags = {"artist": f"Band {seed}", "genre": ["Jazz", "Rock"][seed % 2]}
        write_tagged(place / f"library/Band {seed}/Album/Title.flac", sound(6000, seed), **tags)
    (place / "genres.csv").write_text(genres.replace("    ", ""))


@pytest.fixture
def commits(empty_hub, hub_models, tmp_path):
    """Publishes the models and GTZAN, and writes the new music."""
    write_gtzan(tmp_path, empty_hub)
    write_new_music(tmp_path)
    return {
        name: empty_hub.publish(name, {file.name: file.read_bytes() for file in folder.iterdir()})
        for name, folder in hub_models.items()
    }


def test_the_tutorial_and_the_python_examples_run(commits, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(MGC.parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(MGC.parent / "python"))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/mlflow.db")
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    notebook = nbformat.read(ROOT / "docs/tutorial.ipynb", 4)
    tutorial = len(notebook.cells)
    for page in ("README.md", "docs/python.md"):
        examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)
        notebook.cells += map(nbformat.v4.new_code_cell, examples)
    logged = (
        "assert mlflow.get_run(mlflow.last_active_run().info.run_id).data.metrics['handcrafted/accuracy'] > 0"
    )
    notebook.cells.append(nbformat.v4.new_code_cell(logged))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [
        output.get("data", {}) for cell in notebook.cells[:tutorial] for output in cell.get("outputs", [])
    ]
    assert any("image/png" in one for one in shown)
    assert any("mgc report" in one.get("text/html", "") for one in shown)
    assert "'genre': " in shown[-1]["text/plain"]


def test_every_command_runs(commits, tmp_path):
    write_tables(tmp_path)
    config = re.search(r"```json\n(.*?)```", (ROOT / "docs/commands.md").read_text(), re.S)[1]
    (tmp_path / "wavlm.json").write_text(config)
    for name, target in {
        "build": MGC.parent,
        "configs": ROOT / "configs",
        "scripts": ROOT / "scripts",
    }.items():
        (tmp_path / name).symlink_to(target)
    shutil.copytree(tmp_path / "gtzan-mp3", tmp_path / "DATA")
    path = os.pathsep.join([str(MGC.parent), sysconfig.get_path("scripts"), os.environ["PATH"]])

    commands = [(page.name, command) for page in PAGES for command in commands_of(page)]
    failures = []
    for page, command in commands:
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command.replace("COMMIT", commits["microsoft/wavlm-large"])],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        # Random weights miss the paper's figures.
        expected = 2 if "# refused" in command else 1 if re.search(r"--expect \S*table", command) else 0
        if done.returncode != expected:
            failures.append(f"{page}: {command}\n{done.stderr[-600:]}")
    assert not failures, "\n".join(failures)
    assert len(commands) > 50


def test_every_link_has_its_target():
    links = [
        (page, *link)
        for page in [*PAGES, ROOT / "CHANGELOG.md"]
        for link in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    ]
    for page, file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists(), (page.name, file)
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles], (
                page.name,
                anchor,
            )
    assert len(links) > 100
