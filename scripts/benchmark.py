#!/usr/bin/env python3
"""Times mgc beside its peers on the CPU. They take turns, and each ratio is taken within a round.

mgc is timed as a user runs it, from the start of the process to its end. A peer gets its better
layout of processes and threads, and its start-up is not counted, except for whole jobs and the single clip.
"""

import argparse
import functools
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy
import soundfile
import torch
from safetensors.numpy import load_file, save_file
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

import peers
from engines import Cut, OneLayer, export_ctranslate2, export_onnx, make_batches
from families import LARGE, LARGER_CLAP, MAEST, MUQ, open_reference, write_random_checkpoint
from peer_jobs import TABLE_EPOCHS, TABLE_LAYER
from peers import Measurement
from reference import AST, distance

Rounds = list[dict[str, Measurement]]

SCRIPTS = Path(__file__).resolve().parent
CORES = len(os.sched_getaffinity(0))
LAYOUTS = sorted({(1, CORES), (CORES, 1)})
PRECISIONS = ["exact", "fast"]
CPU_INFO = Path("/proc/cpuinfo").read_text(encoding="utf-8")
PYTORCH = [("transformers", "fp32"), ("torch.compile", "fp32")]
PEERS = [*PYTORCH, ("ONNX Runtime", "fp32"), ("OpenVINO", "fp32"), ("ONNX Runtime", "int8")]
BF16_PEERS = [("transformers", "bf16"), ("OpenVINO", "bf16")]
# ONNX Runtime has no such switch, and OpenVINO cannot take it: see engines.py.
ONLY_AVX2 = {
    "MGC_KERNELS": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "CT2_FORCE_CPU_ISA": "AVX2",
}
WAVLM_LARGE = LARGE | {"num_hidden_layers": 10}  # of 24; no one reads the rest
SHALLOW_QWEN: tuple[dict[str, Any], ...] = (
    {
        "audio_config": {"encoder_layers": 4},
        "text_config": {"hidden_size": 32, "num_hidden_layers": 0, "vocab_size": 8},
    },
    {"feature_size": 128},
)


def time_command(*command: Any) -> Measurement:
    # GNU time, because a child's peak memory would otherwise start from this process's.
    start = time.perf_counter()
    done = subprocess.run(
        ["time", "-f", "%M", *map(str, command)], check=True, capture_output=True, text=True
    )
    return Measurement(time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024)


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def take_turns(programs: Mapping[str, Callable[[], Measurement]], count: int) -> Rounds:
    return [{name: program() for name, program in programs.items()} for _ in range(count)]


def speed_up(rounds: Rounds, own: str, rivals: list[str]) -> str:
    """The fastest rival's time over `own`'s, within each round."""
    return spread([min(one[name].seconds for name in rivals) / one[own].seconds for one in rounds])


def memory(rounds: Rounds, name: str) -> str:
    return f"{min(one[name].peak_bytes for one in rounds) / 1e9:.1f} GB"


def describe_machine(rounds: int = 1, only_avx2: bool = False) -> None:
    processor = re.findall(r"model name\s*: (.*)", CPU_INFO)[0]
    sets = [
        name for name in ("avx2", "avx512f", "avx512_vnni", "avx512_bf16", "amx_tile") if name in CPU_INFO
    ]
    print(f"{CORES} cores of {processor}, with {', '.join(sets[:1] if only_avx2 else sets)}.")
    if rounds > 1:
        print(f"Each figure is the median of {rounds} rounds, with their range.")


def plain_operations(cut: Cut, track: Path) -> float:
    """With every matrix multiplication done in the textbook way."""
    model, batches = OneLayer(cut), make_batches(cut)(track)
    with FlopCounterMode(display=False) as counter, sdpa_kernel(SDPBackend.MATH):
        model(torch.from_numpy(batches[0]))
    return float(counter.get_total_flops() * len(batches))


@dataclass
class Bench:
    mgc: Path
    work: Path
    rounds: int
    tracks: int
    peer_tracks: int
    rivals: list[tuple[str, str]]
    mp3: Path | None
    job_tracks: int

    def fresh(self, name: str) -> Path:
        shutil.rmtree(self.work / name, ignore_errors=True)
        (self.work / name).mkdir()
        return self.work / name

    def run(self, precision: str, *arguments: Any) -> Measurement:
        return time_command(
            self.mgc, *arguments, "--precision", precision, "--device", "cpu", "--out", self.fresh(precision)
        )

    @functools.cached_property
    def peak(self) -> float:
        program = self.mgc.with_name("mgc_peak")
        copies = [subprocess.Popen([program], stdout=subprocess.PIPE) for _ in range(CORES)]
        return sum(float(copy.communicate()[0]) for copy in copies)

    @functools.cached_property
    def base(self) -> str:
        return subprocess.check_output([self.mgc, "fetch", "wav2vec2-base-960h"], text=True).strip()

    @functools.cached_property
    def audio(self) -> Path:
        time_command(
            self.mgc, "synth", "--out", self.work / "raw", "--tracks", -(-self.tracks // 4), "--seconds", 30
        )
        time_command(self.mgc, "resample", self.work / "raw", "--out", self.work / "audio")
        return self.work / "audio"

    def random_model(
        self, model_type: str, settings: dict[str, Any], preprocessing: dict[str, Any] | None = None
    ) -> str:
        return str(write_random_checkpoint(self.work / model_type, model_type, settings, preprocessing or {}))

    def compare(
        self,
        title: str,
        programs: dict[str, Callable[[], Measurement]],
        **columns: Callable[[str, float], str],
    ) -> None:
        rounds = take_turns(programs, self.rounds)
        header = ["Program", "Seconds", "Memory", *columns]
        print(f"\n{title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
        for name in programs:
            seconds = [figures[name].seconds for figures in rounds]
            cells = [name, spread(seconds), memory(rounds, name)]
            cells += [cell(name, statistics.median(seconds)) for cell in columns.values()]
            print(f"| {' | '.join(cells)} |")
        theirs = [name for name in programs if not name.startswith("mgc")]
        reduced = [name for name in theirs if name.endswith(("int8", "bf16"))]
        full = [name for name in theirs if name not in reduced]
        print()
        for kind, rivals, own in [
            ("float32", full, "mgc exact"),
            ("float32", full, "mgc fast"),
            ("reduced-precision", reduced, "mgc fast"),
        ]:
            if rivals and own in programs:
                print(f"The fastest {kind} peer over {own}: {speed_up(rounds, own, rivals)}", flush=True)

    def ours(self, measure: Callable[[str], Measurement]) -> dict[str, Callable[[], Measurement]]:
        return {f"mgc {precision}": functools.partial(measure, precision) for precision in PRECISIONS}

    def extraction(
        self, name: str, model: str, model_type: str, layer: int, rivals: list[tuple[str, str]] | None = None
    ) -> None:
        rivals = rivals or self.rivals
        cut, files = Cut(model, model_type, layer, self.fresh("exports")), sorted(self.audio.rglob("*.wav"))
        engines = {engine for engine, _ in rivals}
        if "ONNX Runtime" in engines:
            export_onnx(cut, soundfile.read(files[0], dtype="float32")[0])
        if "CTranslate2" in engines:
            export_ctranslate2(cut)
        operations = plain_operations(cut, files[0])
        sample = files[: self.peer_tracks]
        resamples = open_reference(model, depth=0).rate != soundfile.info(files[0]).samplerate

        layouts_of: dict[tuple[str, str], list[tuple[int, int]]] = {}

        def theirs(engine: str, precision: str) -> Measurement:
            """After the first round, in the layout that was the faster."""
            arguments = (cut, engine, precision, sample, self.fresh(f"{engine} {precision}"))
            layouts = layouts_of.get((engine, precision), LAYOUTS)
            figures = {layout: peers.measure(peers.extraction, arguments, *layout) for layout in layouts}
            layouts_of[engine, precision] = [min(figures, key=lambda layout: figures[layout].seconds)]
            return peers.fastest(list(figures.values())).per(len(sample))

        def gap(program: str, _seconds: float) -> str:
            def first_window(folder: str, file: Path) -> Any:  # AST's peers keep the tokens of the padding
                return load_file(next((self.work / folder).rglob(f"{file.stem}.safetensors")))["features"][
                    :1214
                ]

            # Where each side resamples, the difference would be that of their filters.
            if program.startswith("CTranslate2") or (resamples and program.startswith("mgc")):
                return ""
            folder = program.removeprefix("mgc ")
            pairs = [(first_window(folder, file), first_window("transformers fp32", file)) for file in sample]
            return f"{max(distance(*pair) for pair in pairs):.0e}"

        programs = self.ours(
            lambda precision: self.run(
                precision, "extract", self.audio, "--model", model, "--layers", layer
            ).per(len(files))
        )
        programs |= {" ".join(peer): functools.partial(theirs, *peer) for peer in rivals}
        self.compare(
            f"`extract`, {name}, to layer {layer}, for each 30 s track. "
            f"The float32 peak is {self.peak / 1e9:.0f} GFLOP/s.",
            programs,
            Distance=gap,
            Peak=lambda _, seconds: f"{operations / seconds / self.peak:.0%}",
        )

    def whisper(self, size: str, blocks: int) -> None:
        rivals = [*self.rivals, ("CTranslate2", "fp32"), ("CTranslate2", "int8")]
        self.extraction(f"Whisper {size}", f"openai/whisper-{size}", "whisper", blocks, rivals)

    def family(self, name: str, layer: int, model_type: str, *build: dict[str, Any]) -> None:
        """Against PyTorch alone."""
        model = self.random_model(model_type, *build)
        self.extraction(name, model, model_type, layer, PYTORCH)

    def head(self) -> None:
        folder, epochs = self.fresh("embeddings"), 2
        files = [folder / f"{index:04}.safetensors" for index in range(1000)]
        random = numpy.random.default_rng(0)
        for path in files:
            save_file({"features": random.standard_normal((1499, 768), dtype=numpy.float32)}, path)
        os.sync()
        rows = [f"{path.stem},genre{index % 10}\n" for index, path in enumerate(files)]
        (folder / "labels.csv").write_text("track,label\n" + "".join(rows))

        def ours(precision: str) -> Measurement:
            # The cost of further epochs, which leaves out loading as the peer's clock does. Neither scales.
            def train(count: int) -> Measurement:
                return self.run(precision, "train", folder, "--scale", "none", "--epochs", count)

            # A disturbed short run would flatter mgc, so it is the best of two.
            short, long = peers.fastest([train(1), train(1)]), train(1 + 2 * epochs)
            return Measurement(long.seconds - short.seconds, long.peak_bytes).per(3 * 2 * epochs)

        def theirs() -> Measurement:
            layouts = {(1, CORES), (min(CORES, 3), max(1, CORES // 3))}  # at most a process for each fold
            figures = [
                peers.measure(peers.head_epochs, (files, epochs), *layout).per(epochs * layout[0])
                for layout in layouts
            ]
            return peers.fastest(figures)

        self.compare(
            "A head epoch: 500,000 frames of 768 trained, as many validated.",
            self.ours(ours) | {"PyTorch": theirs},
        )
        shutil.rmtree(folder)

    def whole_job(self, title: str, job: str, *arguments: Any) -> None:
        if self.mp3 is None:
            print(f"\n{title} needs --mp3.")
            return
        data = self.fresh("mp3")
        for genre in sorted(self.mp3.iterdir())[: self.job_tracks // 10]:
            (data / genre.name).mkdir()
            for path in sorted(genre.iterdir())[::10][:10]:
                shutil.copy(path, data / genre.name)
        programs = {
            "mgc fast": lambda: self.run("fast", *arguments, data, "--model", self.base, "--groups", "none"),
            "The script": lambda: time_command(
                sys.executable, SCRIPTS / "peer_jobs.py", job, self.base, data
            ),
        }
        self.compare(f"{title}, wav2vec2 base, on {len(list(data.glob('*/*')))} MP3s.", programs)

    def table_row(self) -> None:
        flags = [
            "--head",
            "paper-mlp",
            "--double-softmax",
            "--test-in-training-mode",
            "--layers",
            TABLE_LAYER,
        ]
        flags += ["--epochs", TABLE_EPOCHS, "--patience", TABLE_EPOCHS]
        self.whole_job("A row of Table I", "table", "run", *flags)

    def clip(self) -> None:
        path = self.fresh("clip") / "genre/clip.wav"
        path.parent.mkdir()
        soundfile.write(path, soundfile.read(min(self.audio.rglob("*.wav")), frames=48_000)[0], 16000)
        programs = self.ours(
            lambda precision: self.run(
                precision, "extract", path.parents[1], "--model", self.base, "--layers", 2
            )
        )
        programs["transformers"] = lambda: time_command(
            sys.executable, SCRIPTS / "peers.py", self.base, path, self.fresh("theirs")
        )
        self.compare("One 3 s clip, from the start of the process to its features.", programs)


CASES: dict[str, Callable[[Bench], None]] = {
    "base-2": lambda bench: bench.extraction("wav2vec2 base", bench.base, "wav2vec2", 2),
    "base-12": lambda bench: bench.extraction("wav2vec2 base", bench.base, "wav2vec2", 12),
    "wavlm-10": lambda bench: bench.extraction(
        "WavLM large", bench.random_model("wavlm", WAVLM_LARGE), "wavlm", 10
    ),
    "ast-12": lambda bench: bench.extraction("AST", bench.random_model(AST, {}), AST, 12),
    "whisper-base": lambda bench: bench.whisper("base", 6),
    "whisper-small": lambda bench: bench.whisper("small", 12),
    "qwen2-audio": lambda bench: bench.family("Qwen2-Audio", 4, "qwen2_audio", *SHALLOW_QWEN),
    "muq": lambda bench: bench.family("MuQ", 12, "muq", MUQ),
    "mert-v2": lambda bench: bench.family("MERT-v2", 12, "mert2", {"num_hidden_layers": 12}),
    "clap": lambda bench: bench.family("CLAP", 4, "clap", *LARGER_CLAP),
    "maest": lambda bench: bench.family("MAEST", 12, AST, *MAEST),
    "head": Bench.head,
    "table": Bench.table_row,
    "probe": lambda bench: bench.whole_job("`probe` on all layers", "probe", "probe"),
    "clip": Bench.clip,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mgc", type=Path, default=SCRIPTS.parent / "build/mgc")
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--tracks", type=int, default=max(12, 6 * CORES), help="of 30 s each")
    parser.add_argument(
        "--peer-tracks", type=int, default=2 * CORES, help="how many of them time a warm peer"
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--avx2", action="store_true", help="hold mgc and its peers to AVX2")
    parser.add_argument("--mp3", type=Path, help="GTZAN as MP3s, for the whole jobs")
    parser.add_argument("--job-tracks", type=int, default=100, help="for those: ten of each genre")
    options = parser.parse_args()
    if options.avx2:
        os.environ.update(ONLY_AVX2)
    has_bf16 = "avx512_bf16" in CPU_INFO and not options.avx2  # elsewhere it is emulated
    describe_machine(options.rounds, options.avx2)
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(
            options.mgc.resolve(),
            Path(work),
            options.rounds,
            options.tracks,
            options.peer_tracks,
            PEERS + (BF16_PEERS if has_bf16 else []),
            options.mp3,
            options.job_tracks,
        )
        for case in options.only:
            CASES[case](bench)


if __name__ == "__main__":
    main()
