"""The CUDA kernels compile for each generation of card, which takes no GPU."""

import pytest

from helpers import ROOT

nvrtc = pytest.importorskip("cuda.bindings.nvrtc")
SOURCES = {path.name.encode(): path.read_bytes() for path in (ROOT / "src/nn/cuda/kernels").iterdir()}
ALL_STEPS = "BIAS=true NORM=true GELU=true SILU=true RESIDUAL=true ROUND=true"


@pytest.mark.parametrize(
    ("file", "capability", "macros"),
    [
        ("rows.cu", 80, f"IN=float OUT=Half WIDTH=512 TAPS=10 ROUGH=true {ALL_STEPS}"),
        ("rows.cu", 120, f"IN=BFloat16 OUT=float WIDTH=44 TAPS=0 ROUGH=false {ALL_STEPS}"),
        ("attention.cu", 86, "TYPE=Half BIAS=false"),
        ("attention.cu", 100, "TYPE=BFloat16 BIAS=true"),
        ("mlp.cu", 80, "TYPE=float STAGES=3"),
        ("mlp.cu", 90, "TYPE=BFloat16 STAGES=4"),
    ],
)
def test_a_kernel_compiles(file, capability, macros):
    name = file.encode()
    _, program = nvrtc.nvrtcCreateProgram(SOURCES[name], name, len(SOURCES), [*SOURCES.values()], [*SOURCES])
    options = [f"-arch=sm_{capability}", "-std=c++20", "-default-device"]
    options += [f"-D{macro}" for macro in macros.split()]
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), [option.encode() for option in options])
    log = b" " * nvrtc.nvrtcGetProgramLogSize(program)[1]
    nvrtc.nvrtcGetProgramLog(program, log)
    assert status == nvrtc.nvrtcResult.NVRTC_SUCCESS, log.decode()
