"""However a sweep is divided or interrupted, its results are those of one process."""

import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from helpers import (
    MGC,
    ROOT,
    can_unshare,
    command,
    contents,
    mgc,
    mgc_json,
    outcome,
    read_json,
    refusal,
    start,
    wait_until,
    write_csv,
    write_genres,
    write_json,
    write_tones,
)


@pytest.fixture(scope="module")
def config(checkpoints, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clusters")
    data = write_genres(folder / "data", tracks=6, samples=110_000, rate=22050)
    models = [str(checkpoints(name)) for name in ("wav2vec2-group-post", "wavlm-layer-pre", "ast")]
    settings = {"layers": [0, 2, "final"], "seeds": [0, 1], "epochs": 6, "head": "paper-mlp"}
    return write_json(folder / "sweep.json", {"data": str(data), "models": models} | settings)


@pytest.fixture(scope="module")
def whole(config):
    began = time.monotonic()
    mgc("sweep", config, "--out", config.parent / "whole")
    return {"outcome": outcome(config.parent / "whole"), "seconds": time.monotonic() - began}


def finished(out):
    return {path: path.stat().st_mtime_ns for path in out.glob("jobs/*/results.json")}


def finish_all(processes):
    logs = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * len(logs), logs
    return "".join(logs)


@pytest.mark.parametrize(
    "shards", [["0/2", "1/2"], ["0/4", "1/4", "2/4", "3/4"], ["0/1", "0/1"]], ids=" ".join
)
def test_processes_at_once_in_one_folder_repeat_no_work(shards, config, whole, tmp_path):
    logs = finish_all([start("sweep", config, "--out", tmp_path, "--shard", shard) for shard in shards])
    assert outcome(tmp_path) == whole["outcome"]
    assert (logs.count("extracting 12 tracks"), logs.count("\njob ")) == (9, 18)


@pytest.mark.parametrize("count", [4, 1], ids=["shards", "twins"])
def test_four_processes_with_locks_that_always_succeed(count, config, whole, cluster_file_system, tmp_path):
    shards = [["--shard", f"{index % count}/{count}"] for index in range(4)]
    logs = finish_all(
        [start("sweep", config, "--out", tmp_path, *shard, env=cluster_file_system) for shard in shards]
    )
    assert outcome(tmp_path) == whole["outcome"] and logs.count("\njob ") == 18


def test_a_shard_that_cannot_download_deals_the_same_jobs(empty_hub, hub_models, data, tmp_path):
    def jobs(shard):
        flags = ["--data", data, "--out", tmp_path / "out", "--dry-run", "--shard", f"{shard}/3"]
        return [job["run"] for job in mgc_json("sweep", "table1", *flags)["jobs"]]

    without_hub = [jobs(shard) for shard in range(3)]
    for name, folder in hub_models.items():
        empty_hub.publish(name, {file.name: file.read_bytes() for file in folder.iterdir()})
    assert [jobs(shard) for shard in range(3)] == without_hub


def test_killed_at_random_moments(config, whole, tmp_path):
    moments, kills, done = random.Random(0), 0, {}
    while True:
        process = start("sweep", config, "--out", tmp_path)
        process.stderr.readline()  # it has started up
        time.sleep(moments.uniform(0, whole["seconds"] / 6))
        process.kill()
        process.communicate()
        assert done.items() <= finished(tmp_path).items()
        done = finished(tmp_path)
        if process.returncode == 0:
            break
        assert process.returncode == -signal.SIGKILL
        kills += 1
    assert kills >= 3 and outcome(tmp_path) == whole["outcome"]
    assert not list(tmp_path.rglob("*.part")) and not list(tmp_path.glob("features/*.scratch"))


def test_sigterm_stops_it_cleanly_and_it_goes_on_from_the_stored_layer(config, whole, tmp_path):
    process = start("sweep", config, "--out", tmp_path)
    wait_until(lambda: list(tmp_path.glob("features/*/layer-2/*/*.safetensors")))
    process.terminate()
    assert "stopped by SIGTERM" in process.communicate()[1] and process.returncode == 143
    assert not list(tmp_path.rglob("*.part"))
    log = mgc("sweep", config, "--out", tmp_path).stderr
    assert "wav2vec2-group-post, layer 0" not in log
    assert outcome(tmp_path) == whole["outcome"]


@pytest.fixture
def small_disk(tmp_path):
    """A file system of 64 MB that only this test sees."""
    if not can_unshare("--map-root-user", "--mount"):
        pytest.skip("cannot mount a file system")
    script = 'mount -t tmpfs -o size=64m disk "$0" && echo && read -r _'
    with subprocess.Popen(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", script, tmp_path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as holder:
        assert holder.stdout.readline()
        yield Path(f"/proc/{holder.pid}/root{tmp_path}")


def test_a_full_disk_is_a_clear_error_and_loses_nothing(config, whole, small_disk):
    out, ballast, done, messages = small_disk / "out", small_disk / "ballast", {}, []
    ballast.write_bytes(bytes(63_000_000))
    while (
        (process := start("sweep", config, "--out", out))
        and (log := process.communicate()[1])
        and process.returncode
    ):
        assert process.returncode in (2, 3)
        messages.append(log[log.index("error: ") :])
        assert done.items() <= finished(out).items() and not list(out.rglob("*.part"))
        done = finished(out)
        os.truncate(ballast, ballast.stat().st_size - 2_000_000)
    assert all("Make room" in message for message in messages)
    assert any("No space left" in message and str(out) in message for message in messages)
    assert 0 < len(done) < 18 and outcome(out) == whole["outcome"]


def slurm_array(task, count, first=0, step=1, last=None):
    last = first + (count - 1) * step if last is None else last
    names = {"ID": task, "COUNT": count, "MIN": first, "MAX": last, "STEP": step}
    return {f"SLURM_ARRAY_TASK_{name}": value for name, value in names.items()}


def test_the_shard_comes_from_the_array_unless_it_is_given(config, tmp_path):
    def jobs(*flags, env=None):
        return mgc_json("sweep", config, "--out", tmp_path, "--dry-run", *flags, env=env)["jobs"]

    second = jobs("--shard", "1/3")
    assert 0 < len(second) < 18
    assert jobs(env=slurm_array(1, 3)) == jobs(env=slurm_array(2, 3, first=1)) == second
    assert jobs(env=slurm_array(15, 3, first=10, step=5)) == second
    assert len(jobs("--shard", "0/1", env=slurm_array(1, 3))) == 18
    assert "Give --shard" in refusal("sweep", config, "--out", tmp_path, env=slurm_array(1, 3, last=7))


def test_only_the_given_cpus_and_gpus_are_used(data, model, tmp_path):
    arguments = ["sweep", "--data", data, "--model", model, "--epochs", 1, "--out", tmp_path / "out"]
    one_cpu = {min(os.sched_getaffinity(0))}
    assert (
        mgc_json(*arguments, preexec_fn=lambda: os.sched_setaffinity(0, one_cpu))["environment"]["threads"]
        == 1
    )
    job = {"SLURM_JOB_ID": 7, "SLURM_CPUS_PER_TASK": 1, "CUDA_VISIBLE_DEVICES": None}
    log = mgc(*arguments, env=job).stderr
    assert "Slurm gave this job no GPU" in log and "device: cpu" in log and "1 thread)" in log


@pytest.mark.skipif(
    not shutil.which("slurmctld") or not can_unshare("--net"), reason="needs root, and Slurm installed"
)
def test_a_slurm_array_with_a_cancelled_and_a_requeued_task(config, whole, tmp_path):
    out = tmp_path / "results 100%"
    data = read_json(config)["data"]
    subprocess.run(
        [
            ROOT / "scripts/slurm/with_local_cluster.sh",
            ROOT / "tests/experiment/interrupt_array.sh",
            config,
            data,
            out,
        ],
        env=os.environ | {"MGC": str(MGC)},
        cwd=tmp_path,
        check=True,
        timeout=300,
    )
    assert outcome(out) == whole["outcome"]
    logs = [log.decode() for log in contents(out / "logs", "sweep-*.log").values()]
    interrupted = [log for log in logs if "stopped by SIGTERM" in log]
    assert sorted(log.count("device: cpu") for log in interrupted) == [1, 2]  # cancelled, and requeued
    assert all("1 thread)" in log for log in logs)
    assert "Unfinished" in (out / "first-report.txt").read_text()
    assert (out / "report.txt").read_text() == mgc("report", config.parent / "whole").stdout
    assert (out / "report.html").read_text().count("<svg") == len(list(out.glob("plots/*.svg"))) > 6


@pytest.mark.skipif(
    not shutil.which("slurmctld") or not can_unshare("--net"), reason="needs root, and Slurm installed"
)
def test_slurm_takes_any_of_its_memory_flags(tmp_path):
    script = """for flag in --mem-per-cpu=100M --mem=300M --comment=default; do
      read -r _ job <<<"$("$0" --array=0 --cpus-per-task=1 --begin=now+1hour "$flag" config data out)"
      scontrol show job "$job" | grep -o 'MinMemory[A-Za-z]*=[^ ]*'
    done"""
    arguments = [
        ROOT / "scripts/slurm/with_local_cluster.sh",
        "bash",
        "-c",
        script,
        ROOT / "scripts/slurm/submit.sh",
    ]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["MinMemoryCPU=100M", "MinMemoryNode=300M", "MinMemoryNode=12G"], (
        done.stderr
    )


def with_memory_limit(size, place, arguments, line="0::/job/step", limit="job/memory.max"):
    """mgc is shown such a cgroup, which nothing enforces. The log ends with its peak in kB."""
    (place / "cgroup").write_text(f"1:cpu,cpuacct:/elsewhere\n{line}\n")
    (file := place / "groups" / limit).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"{size}\n")
    script = 'mount --bind cgroup /proc/$$/cgroup && mount --bind groups /sys/fs/cgroup && exec "$@"'
    shown = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "-", *command(*arguments)]
    return subprocess.run(["time", "-f", "%M", *shown], cwd=place, capture_output=True, text=True)


can_mount = pytest.mark.skipif(
    not can_unshare("--map-root-user", "--mount"), reason="cannot mount a file system"
)


@can_mount
@pytest.mark.parametrize(
    "group",
    [
        ("0::/job/step", "job/memory.max"),
        ("4:memory:/slurm/job/step", "memory/slurm/job/memory.limit_in_bytes"),
    ],
    ids=["v2", "v1"],
)
def test_a_cgroups_memory_limit_refuses_the_job(group, data, model, tmp_path):
    done = with_memory_limit(
        5000, tmp_path, ["run", data, "--model", model, "--head", "svm", "--out", "run"], *group
    )
    assert done.returncode == 2 and "this process may use 5 kB" in done.stderr


@can_mount
@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--precision", "fast", "--scale", "standard"],
        ["--head", "stats-pool", "--layers", "1+2"],
        ["--augment", "white:10", "--conditions", "pink:0"],
    ],
)
def test_a_head_that_trains_from_the_disk_has_the_bits_that_it_has_in_memory(flags, model, tmp_path):
    run = ["run", write_tones(tmp_path / "data"), "--model", model, "--epochs", 3, *flags, "--out"]
    mgc(*run, tmp_path / "memory")
    done = with_memory_limit(20_000, tmp_path, [*run, "disk"])
    assert done.returncode == 0 and "from the disk" in done.stderr, done.stderr
    assert contents(tmp_path / "disk/heads") == contents(tmp_path / "memory/heads")


def write_embeddings(folder, tracks, shape):
    folder.mkdir()
    for index in range(tracks):
        np.save(folder / f"{index}.npy", np.random.default_rng(index).random(shape, "float32"))
    write_csv(folder / "labels.csv", [{"track": index, "label": index % 2} for index in range(tracks)])


@can_mount
def test_standardised_rows_that_were_quantised_once_give_the_bits_of_those_from_the_disk(tmp_path):
    write_embeddings(tmp_path / "mine", 12, (90, 256))
    train = ["train", "mine", "--epochs", 2, "--precision", "fast", "--device", "cpu", "--out"]
    mgc(*train, "memory", cwd=tmp_path)
    assert "from the disk" in with_memory_limit(20_000, tmp_path, [*train, "disk"]).stderr
    assert contents(tmp_path / "disk/heads") == contents(tmp_path / "memory/heads")


@can_mount
def test_training_from_the_disk_does_not_hold_the_features(tmp_path):
    write_embeddings(tmp_path / "mine", 100, (500, 2000))
    train = ["train", "mine", "--epochs", 1, "--batch-size", 200, "--threads", 2, "--scale", "none", "--out"]
    held, read = (
        int(with_memory_limit(size, tmp_path, [*train, size]).stderr.split()[-1]) for size in (10**10, 10**8)
    )
    assert held - read > 300_000  # of 400 MB


def test_several_devices_share_the_models(config, whole, tmp_path):
    log = mgc("sweep", config, "--out", tmp_path, "--device", "auto,auto").stderr
    assert outcome(tmp_path) == whole["outcome"]
    assert "12 jobs: 0 finished" in log and "6 jobs: 0 finished" in log
