import os
import subprocess

import pytest

from helpers import MGC, contents, mgc, refusal, write_audio


@pytest.mark.parametrize(
    "kernels", ["avx512", "avx512-no-vnni", "avx2", "neon", "portable", "bfloat16", "libtorch"]
)
def test_every_kernel_set_passes_the_unit_tests(kernels, tmp_path):
    if "this processor offers" in refusal("train", tmp_path, "--out", tmp_path, env={"MGC_KERNELS": kernels}):
        pytest.skip(f"this processor has no {kernels}")
    done = subprocess.run(
        [MGC.with_name("mgc_tests"), "--gtest_filter=Kernels.*:FlowTest.*Convolution*"],
        env=os.environ | {"MGC_KERNELS": kernels},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "[  PASSED  ] 0" not in done.stdout, done.stdout


@pytest.mark.parametrize("precision", ["exact", "fast"])
def test_threads_do_not_change_a_bit(precision, checkpoints, tmp_path):
    write_audio(tmp_path / "data/a/long.wav", 90_000, 22050)
    for threads in (1, 2):
        model = checkpoints("wavlm-wide")
        mgc(
            "extract",
            tmp_path / "data",
            "--model",
            model,
            "--precision",
            precision,
            "--threads",
            threads,
            "--out",
            tmp_path / str(threads),
        )
    assert contents(tmp_path / "1") == contents(tmp_path / "2")
