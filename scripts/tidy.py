#!/usr/bin/env python3
"""Runs clang-tidy on one combined source for each module, and remembers those that passed.

Parsing LibTorch takes clang-tidy about a minute, so it is done once for a module and not once for
each file. It takes the build folder, and then further flags for the compiler.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TIDY = "clang-tidy-22"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "mgc/tidy")
SEARCHED = [ROOT / folder for folder in ("include", "src", "tests", "tools/mgc")]
INCLUDE = re.compile(r'^#include "(.+?)"', re.MULTILINE)


def clang_flags(command: str) -> list[str]:
    """The definitions and search paths of a compile command, without its precompiled header."""
    words = shlex.split(command)
    paths = [f"-isystem{after}" for word, after in zip(words, words[1:], strict=False) if word == "-isystem"]
    return [word for word in words if word.startswith(("-D", "-I", "-std"))] + paths


def with_headers(sources: list[Path]) -> list[Path]:
    found, pending = set(), list(sources)
    while pending:
        if (path := pending.pop()) not in found:
            found.add(path)
            for name in INCLUDE.findall(path.read_text(encoding="utf-8")):
                places = (base / name for base in (path.parent, *SEARCHED))
                pending += [place for place in places if place.exists()]
    return sorted(found)


def check(build: Path, name: str, sources: list[Path], flags: list[str]) -> bool:
    digest = hashlib.sha256(subprocess.check_output([TIDY, "--version"]))
    digest.update(" ".join(flags).replace(str(ROOT), "").encode())
    for path in [ROOT / ".clang-tidy", Path(__file__), *with_headers(sources)]:
        digest.update(path.read_bytes())
    passed = CACHE / digest.hexdigest()
    if passed.exists():
        return True
    combined = build / "tidy" / f"{name}.cpp"
    combined.parent.mkdir(exist_ok=True)
    combined.write_text("".join(f'#include "{path}"  // NOLINT\n' for path in sources), encoding="utf-8")
    own_files = f"--header-filter=^{re.escape(str(ROOT))}/(include|python|src|tests|tools)/"
    command = [
        TIDY,
        "--quiet",
        f"--config-file={ROOT}/.clang-tidy",
        own_files,
        str(combined),
        "--",
        *flags,
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    print(f"clang-tidy: {name}\n{result.stdout}", end="", flush=True)
    if result.returncode != 0:
        print(result.stderr, file=sys.stderr)
        return False
    CACHE.mkdir(parents=True, exist_ok=True)
    passed.touch()
    return True


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    sources: dict[str, list[Path]] = defaultdict(list)
    flags: dict[str, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        file = Path(entry["file"])
        is_unity = file.parent.name == "Unity"
        for path in map(Path, INCLUDE.findall(file.read_text(encoding="utf-8"))) if is_unity else [file]:
            if path.is_relative_to(build) or not path.is_relative_to(ROOT) or path.parent.name == "cmake":
                continue
            name = re.findall(r"CMakeFiles/(\w+)\.dir", entry["command"])[-1]
            # Highway includes such a file again for each instruction set, so it must stand alone.
            if "foreach_target.h" in path.read_text(encoding="utf-8"):
                name += f"_{path.stem}"
            sources[name].append(path)
            flags[name] = clang_flags(entry["command"]) + sys.argv[2:]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda name: check(build, name, sorted(sources[name]), flags[name]), sources))
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
