"""A function's keywords are the flags of its command, which the library describes."""

import contextlib
import difflib
import inspect
import json
import numbers
import os
import textwrap
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

from mgc import _core
from mgc._errors import InputError
from mgc._plugin import Plugin

Function = TypeVar("Function", bound=Callable[..., Any])
_COMMANDS: dict[str, list[tuple[str, str, str, Any]]] = json.loads(_core.describe_options())


class Keywords:
    """Those of a `command`, but for the ones that mean nothing in Python."""

    def __init__(self, command: str, keep: Callable[[str], bool]) -> None:
        self.options = [row for row in _COMMANDS[command] if row[0] != "json" and keep(row[0])]
        self.keys = {name: key for key, alias, _, _ in self.options for name in (key, alias) if name}

    def document(self, function: Function) -> Function:
        """Lists them in the function's signature and docstring, for `help` and completion."""
        signature = inspect.signature(function)
        own = [one for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD]
        more = [row for row in self.options if row[0] not in signature.parameters]
        own += [inspect.Parameter(row[0], inspect.Parameter.KEYWORD_ONLY, default=row[3]) for row in more]
        function.__signature__ = signature.replace(parameters=own)  # type: ignore[attr-defined]
        lines = [textwrap.fill(f"{row[0]}: {row[2]}", 96, subsequent_indent="    ") for row in more]
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Keywords:", *lines])
        return function

    def resolve(self, given: Mapping[str, Any]) -> "Call":
        call = Call()
        for name, value in given.items():
            if name not in self.keys:
                near = difflib.get_close_matches(name, self.keys, 1)
                raise TypeError(f"there is no keyword {name}.{f' Did you mean {near[0]}?' if near else ''}")
            key = self.keys[name]
            # The `model` of a finished run lists all that its head reads.
            call.add(key, value, side_by_side=key == "fuse" or (key == "model" and "run" in self.keys))
        return call


class Call:
    """Keywords as the text that flags would have, and the plug-ins that they name."""

    def __init__(self) -> None:
        self.arguments: dict[str, list[str]] = {}
        self.plugins: list[Plugin] = []

    def add(self, key: str, value: Any, side_by_side: bool = False) -> None:
        if value is None:
            return
        values = value if isinstance(value, list | tuple | range | np.ndarray) else [value]
        if len(values) == 0:
            raise InputError(f"{key} is an empty list.")
        texts = [self._text_of(key, one) for one in values]
        self.arguments[key] = ["+".join(texts)] if side_by_side else texts

    def _text_of(self, key: str, value: Any) -> str:
        if isinstance(value, Plugin):
            self.plugins.append(value)
            return value.name
        if isinstance(value, bool | np.bool_):
            return str(value).lower()
        if isinstance(value, numbers.Real):
            return str(value)
        if isinstance(value, str | os.PathLike):
            return os.fsdecode(value)
        advice = " Wrap it in mgc.Plugin." if callable(value) else ""
        raise TypeError(
            f"{key} takes text, numbers, paths or a list of them, not {type(value).__name__}.{advice}"
        )

    @property
    def native_plugins(self) -> list[_core.Plugin]:
        return [plugin._native for plugin in self.plugins]

    @contextlib.contextmanager
    def tracing_plugins(self) -> Iterator[None]:
        """Gives an InputError the exception of a plug-in as its cause."""
        for plugin in self.plugins:
            plugin._fault = None
        try:
            yield
        except InputError as error:
            raise error from next((plugin._fault for plugin in self.plugins if plugin._fault), None)
