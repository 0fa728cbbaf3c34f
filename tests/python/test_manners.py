"""What mgc leaves alone in the program that imports it."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import mgc
from helpers import contents, sound, wait_until


def test_ctrl_c_ends_a_run_and_other_threads_work_meanwhile(songs, model, tmp_path, caplog):
    caplog.set_level("INFO", "mgc")

    def interrupt():
        try:
            wait_until(lambda: "training 3 folds" in caplog.text)
        finally:
            signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        mgc.run(songs, model=model, epochs=10**6, patience=10**6, out=tmp_path / "run")
    # It would wait for the million epochs if they went on.
    mgc.run(songs, model=model, epochs=2, out=tmp_path / "run")
    assert "nothing to extract" in caplog.text


def test_ctrl_c_in_a_plugin_is_no_failure_of_a_job(songs, tmp_path):
    def sweep(folder, calls):
        def frames(samples):
            if next(allowed, None) is None:
                raise KeyboardInterrupt
            return samples.reshape(-1, 8)

        allowed = iter(range(calls))
        mine = mgc.Plugin(frames, name="mine", sample_rate=16000, version="1")
        mgc.sweep(songs, model=mine, head="knn", pool="meanstd", out=folder)
        return contents(folder, "predictions.csv")

    with pytest.raises(KeyboardInterrupt):
        sweep(tmp_path / "stopped", 1 + 11)
    assert sweep(tmp_path / "stopped", 1 + 19) == sweep(tmp_path / "whole", 1 + 30)


def test_pytorchs_settings_change_no_result_and_are_left_as_they_were(songs, model, tmp_path):
    def settings():
        with ThreadPoolExecutor() as pool:
            threads = torch.get_num_threads(), pool.submit(torch.get_num_threads).result()
        cudnn = torch.backends.cudnn.allow_tf32, torch.backends.cudnn.deterministic
        return threads, cudnn, torch.get_default_dtype(), torch.get_float32_matmul_precision()

    def heads(name):
        mgc.run(songs, model=model, head="attentive-pool", epochs=2, out=tmp_path / name)
        return contents(tmp_path / name, "head.safetensors")

    plain, threads = heads("plain"), torch.get_num_threads()
    try:
        torch.set_num_threads(3)
        torch.set_default_dtype(torch.float64)
        torch.set_float32_matmul_precision("medium")
        before, seed = settings(), torch.get_rng_state()
        with torch.no_grad():
            assert heads("changed") == plain
        seen = mgc.Plugin(lambda _: [torch.get_num_threads()], name="seen", sample_rate=16000, version="1")
        assert mgc.embed(sound(4000), 16000, model=seen)["final"].item() == 3
        assert settings() == before and torch.equal(torch.get_rng_state(), seed)
    finally:
        torch.set_num_threads(threads)
        torch.set_default_dtype(torch.float32)
        torch.set_float32_matmul_precision("highest")


def test_threads_take_turns(checkpoints):
    def embed(index):
        model = checkpoints(["wav2vec2-group-post", "hubert-layer-pre", "ast"][index % 3])
        return mgc.embed(sound(4000, index), 16000, model=model, pool="mean")["final"]

    alone = [embed(index) for index in range(12)]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(embed, range(12))), alone)
