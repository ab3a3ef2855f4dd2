"""Turns a missing peer or a failure into a line of the report, so that the other measurements still run."""

import traceback
from collections.abc import Callable, Iterator
from typing import ParamSpec

FAILED = "FAILED"
Arguments = ParamSpec("Arguments")


class Missing(Exception):
    """Names what a measurement needs and this machine lacks."""


def guarded(
    lines: Callable[Arguments, Iterator[str]], *arguments: Arguments.args, **options: Arguments.kwargs
) -> Iterator[str]:
    try:
        yield from lines(*arguments, **options)
    except Missing as missing:
        yield f"skipped: {missing} is not installed"
    except Exception as error:
        traceback.print_exc()
        yield f"{FAILED}: {type(error).__name__}: {' '.join(str(error).split())[:300]}"
