"""The `mgc` command of the wheel. It stands outside the package, which takes seconds to import."""

import os
import signal
import sys
from pathlib import Path

import certifi


def main() -> None:
    # The wheel's libcurl does not know where this system keeps its certificates.
    os.environ.setdefault("SSL_CERT_FILE", certifi.where())
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # which Python ignores
    os.execv(Path(__file__).parent / "mgc/mgc", ["mgc", *sys.argv[1:]])
