"""Messages go to the logger `mgc`, and progress to a terminal or a notebook."""

import logging
import sys

logger = logging.getLogger("mgc")
_drawn = 0  # the characters of the progress bar on the screen


def can_redraw() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def redraw(line: str) -> None:
    global _drawn
    if line or _drawn:
        print(f"\r{line:<{_drawn}}", end="" if line else "\r", file=sys.stderr, flush=True)
    _drawn = len(line)


def write(is_warning: bool, message: str) -> None:
    level = logging.WARNING if is_warning else logging.INFO
    if logger.isEnabledFor(level):
        redraw("")
        logger.log(level, "%s", message)
