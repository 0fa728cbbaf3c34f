import json
import os
import subprocess
import threading
import time
from pathlib import Path

import huggingface_hub
import pytest

from helpers import ROOT, can_unshare, command, mgc, mgc_json, read_csv, refusal, start

TOKEN = "hf_madeUpForThisTest"


@pytest.fixture
def hub(empty_hub, model):
    empty_hub.files = {path.name: path.read_bytes() for path in model.iterdir()}
    empty_hub.commit = empty_hub.publish("lab/tiny", empty_hub.files)
    return empty_hub


def fetch(name="lab/tiny", **options):
    return {
        path.name: path.read_bytes() for path in Path(mgc_json("fetch", name, **options)["path"]).iterdir()
    }


def ranges(hub):
    return [
        headers["Range"]
        for server, method, _, headers in hub.requests
        if (server, method) == ("storage", "GET")
    ]


def test_a_model_downloads_once_into_the_standard_cache(hub, data, tmp_path):
    arguments = ["run", data, "--model", "lab/tiny", "--epochs", 1, "--out", tmp_path / "run"]
    assert mgc_json(*arguments)["features"]["revision"] == hub.commit
    for name, content in hub.files.items():
        path = huggingface_hub.hf_hub_download(
            "lab/tiny", name, cache_dir=tmp_path / "home/hub", local_files_only=True
        )
        assert Path(path).read_bytes() == content
    hub.requests.clear()
    assert mgc_json(*arguments)["features"]["revision"] == hub.commit
    assert hub.requests == []


def test_pythons_cache_serves_offline(hub, tmp_path):
    """This also shows that the real client accepts the mock."""
    assert "HF_HUB_OFFLINE is set" in refusal("fetch", "lab/tiny", env={"HF_HUB_OFFLINE": "1"})
    assert hub.requests == []
    for name in hub.files:
        huggingface_hub.hf_hub_download("lab/tiny", name, cache_dir=tmp_path / "home/hub", endpoint=hub.url)
    hub.requests.clear()
    assert fetch(env={"HF_HUB_OFFLINE": "true"}) == hub.files
    assert hub.requests == []


def test_fetch_updates_and_a_revision_pins(hub):
    fetch()
    newer = hub.files | {"model.safetensors": b"newer weights"}
    hub.publish("lab/tiny", newer)
    assert fetch() == newer
    assert fetch(f"lab/tiny@{hub.commit}") == hub.files


def test_every_checkpoint_of_the_paper_has_its_short_name(hub):
    files = hub.files
    for hub_id in [
        "facebook/hubert-large-ll60k",
        "facebook/wav2vec2-base-960h",
        "facebook/wav2vec2-large-960h",
        "facebook/wav2vec2-large-960h-lv60-self",
        "microsoft/wavlm-base",
        "microsoft/wavlm-base-plus",
        "microsoft/wavlm-large",
        "MIT/ast-finetuned-audioset-10-10-0.4593",
        "m-a-p/MERT-v1-95M",
    ]:
        hub.publish(hub_id, files)
        assert fetch(hub_id.split("/")[1]) == files
    documented = (ROOT / "docs/models.md").read_text()
    assert all(f"`{row['name']}`" in documented for row in read_csv(ROOT / "configs/models.csv"))


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_a_broken_transfer_resumes(honours_ranges, hub):
    hub.cuts, hub.ranges = [1000], honours_ranges
    assert fetch() == hub.files
    assert ranges(hub) == [None, "bytes=1000-"]


def test_a_later_run_resumes_too(hub):
    hub.cuts = [5000, 0, 0, 0]
    assert "cannot download model.safetensors of lab/tiny" in mgc("fetch", "lab/tiny", code=3).stderr
    hub.requests.clear()
    assert fetch() == hub.files
    assert ranges(hub) == ["bytes=5000-"]


def test_a_wrong_checksum_keeps_the_file_out_of_the_cache(hub):
    hub.corrupt = True
    assert "does not match its checksum" in mgc("fetch", "lab/tiny", code=3).stderr
    assert "not in the cache" in refusal("fetch", "lab/tiny", env={"HF_HUB_OFFLINE": "1"})
    hub.corrupt = False
    assert fetch() == hub.files


def test_the_token_reaches_the_hub_and_nothing_else(hub, data, tmp_path):
    hub.token = TOKEN
    assert "needs a valid HF_TOKEN" in refusal("fetch", "lab/tiny")
    assert TOKEN not in mgc("fetch", "lab/other", code=2, env={"HF_TOKEN": TOKEN}).stderr
    done = mgc(
        "run",
        data,
        "--model",
        "lab/tiny",
        "--epochs",
        1,
        "--json",
        "--out",
        tmp_path / "run",
        env={"HF_TOKEN": TOKEN},
    )
    assert TOKEN not in done.stdout + done.stderr
    elsewhere = [str(request[2:]) + str(request[3]) for request in hub.requests if request[0] == "storage"]
    assert elsewhere and not any(TOKEN in text for text in elsewhere)
    assert subprocess.run(["grep", "-r", TOKEN, tmp_path]).returncode == 1
    (tmp_path / "home/token").write_text(TOKEN + "\n")  # as `hf auth login` leaves it
    assert fetch() == hub.files


def test_a_proxy_is_used(hub):
    assert fetch(env={"http_proxy": hub.storage_url}) == hub.files
    assert all(server == "storage" and path.startswith("http://") for server, _, path, _ in hub.requests)


def test_missing_models(hub):
    assert "does not offer lab/gone" in refusal("fetch", "lab/gone")
    hub.publish("lab/empty", {name: content for name, content in hub.files.items() if name.endswith(".json")})
    assert "lacks model.safetensors or pytorch_model.bin" in refusal("fetch", "lab/empty")


def test_gtzan(hub, data, tmp_path):
    members = {f"genres/{path.relative_to(data)}": path.read_bytes() for path in data.rglob("*.wav")}
    hub.publish_gtzan(members | {"genres/jazz/._jazz0.wav": b"litter"})
    assert mgc("fetch", "gtzan", cwd=tmp_path).stdout == "gtzan/genres\n"
    unpacked = {
        str(path.relative_to(tmp_path / "gtzan")): path.read_bytes()
        for path in (tmp_path / "gtzan").rglob("*.wav")
    }
    assert unpacked == members
    assert mgc_json("resample", tmp_path / "gtzan", "--out", tmp_path / "16k")["tracks"] == 6
    repaired = tmp_path / "gtzan/genres/jazz/jazz0.wav"
    repaired.write_text("repaired")
    mgc("fetch", "gtzan", cwd=tmp_path, env={"HF_HUB_OFFLINE": "1"})
    assert repaired.read_text() == "repaired"


def test_an_archive_cannot_write_outside_its_folder(hub, tmp_path):
    hub.publish_gtzan({"genres/../../outside.wav": b"x"})
    assert "points outside" in refusal("fetch", "gtzan", "--out", tmp_path / "gtzan")
    assert not (tmp_path / "outside.wav").exists()


@pytest.mark.parametrize(
    "answer", [(429, {"RateLimit": '"api";r=0;t=1'}), (429, {"Retry-After": 1}), (503, {"Retry-After": 1})]
)
def test_a_rate_limit_is_waited_out(answer, hub):
    hub.refusals = [answer] * 4
    began = time.monotonic()
    assert fetch() == hub.files and time.monotonic() - began >= 4


def test_a_rate_limit_of_hours_is_not(hub):
    hub.refusals = [(429, {"Retry-After": 7200})]
    assert "limits the rate" in mgc("fetch", "lab/tiny", code=3).stderr


def test_an_expired_token_does_not_hide_a_public_model(hub):
    hub.expired, hub.token = {TOKEN}, "hf_another"
    assert "may have expired" in refusal("fetch", "lab/tiny", env={"HF_TOKEN": TOKEN})
    hub.token = None
    assert fetch(env={"HF_TOKEN": TOKEN}) == hub.files


def test_the_older_variables_count(hub, tmp_path):
    assert "is set" in refusal("fetch", "lab/tiny", env={"TRANSFORMERS_OFFLINE": 1})
    hub.token = TOKEN
    assert (
        fetch(env={"HUGGING_FACE_HUB_TOKEN": TOKEN, "HUGGINGFACE_HUB_CACHE": tmp_path / "old"}) == hub.files
    )
    assert (tmp_path / "old/models--lab--tiny").exists()


def test_downloads_at_once_without_locks_or_links_share_no_file(hub, cluster_file_system, tmp_path):
    together, partial = threading.Barrier(4, timeout=60), set()

    def note_files():
        together.wait()
        partial.update(tmp_path.rglob("*.incomplete"))
        together.wait()

    hub.before_sending = note_files
    environment = os.environ | {"LD_PRELOAD": cluster_file_system["LD_PRELOAD"]}
    processes = [start("fetch", "lab/tiny", env=environment) for _ in range(4)]
    logs = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 4, logs
    assert len(partial) == 4 and not list(tmp_path.rglob("*.incomplete"))
    assert fetch(env={"HF_HUB_OFFLINE": 1}) == hub.files


@pytest.mark.skipif(not can_unshare("--map-root-user", "--mount"), reason="cannot mount a file system")
def test_a_read_only_cache_serves_what_it_has(hub, tmp_path):
    fetch()
    hub.publish("lab/other", hub.files)

    def fetch_read_only(name):
        script = 'mount --bind -o ro "$HF_HOME" "$HF_HOME" && exec "$@"'
        arguments = [
            "unshare",
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            script,
            "-",
            *command("fetch", name),
        ]
        return subprocess.run(arguments, capture_output=True, text=True)

    assert hub.commit in fetch_read_only("lab/tiny").stdout
    refused = fetch_read_only("lab/other")
    assert refused.returncode == 2 and "Set HF_HUB_CACHE to a folder of your own" in refused.stderr


def test_a_model_that_cannot_run_is_refused_before_its_weights(hub, data, tmp_path):
    config = json.loads(hub.files["config.json"]) | {"model_type": "bert"}
    hub.publish("lab/text", hub.files | {"config.json": json.dumps(config).encode()})
    for arguments in (["fetch"], ["run", data, "--out", tmp_path / "run", "--model"]):
        assert "model_type bert" in refusal(*arguments, "lab/text")
    assert ranges(hub) == []
