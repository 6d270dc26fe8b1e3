"""Words what a program raised or left behind, for its trace."""

import os
import reprlib
import traceback
from pathlib import Path

from etude import wire

_OURS = str(Path(__file__).parent.parent)


def describe(error: BaseException, folder: str) -> wire.Message:
    """Report an exception without our own frames, and with the program's paths kept short."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [f for f in report.stack if not f.filename.startswith((_OURS, "<string>"))]
    text = "".join(report.format()).replace(folder + os.sep, "")
    own = [frame for frame in report.stack if frame.filename.startswith(folder)]
    where = f"{os.path.relpath(own[-1].filename, folder)}:{own[-1].lineno}" if own else ""
    if isinstance(error, SyntaxError) and (error.filename or "").startswith(folder):
        where = f"{os.path.relpath(str(error.filename), folder)}:{error.lineno}"
    return {"exception": type(error).__name__, "where": where, "traceback": text[-8000:]}


def brief(value: object) -> str:
    short = reprlib.Repr()
    short.maxstring = short.maxother = 500
    short.maxdict = short.maxlist = short.maxtuple = 20
    try:
        return short.repr(value)
    except Exception:  # as for an integer too long to print
        return ""
