"""Runs a live episode's blocks one at a time, and words each as part of one program."""

import __future__

import ast
import contextlib
import linecache
import textwrap
import types
import warnings
from typing import Any

from etude import wire
from etude.program.client import Client
from etude.program.report import brief, describe


class Console(Client):
    """Ends each block as a program ends, with `kept` besides: the text that repeats the block."""

    _program = ""

    def serve(self, module: types.ModuleType) -> wire.Message:
        """Return only in a process that a block has forked."""
        end: wire.Message = {"op": "end"}
        while not self.forked:
            with self._lock:  # or a block's thread could take the next block for its answer
                self.send(end)
                block = wire.unpack(self._channel.receive())
            end = {"op": "end"} | self._run(block["name"], block["source"], vars(module))
        return end

    def _run(self, name: str, source: str, names: dict[str, Any]) -> wire.Message:
        path, folder = self._folder + name, self._folder[:-1]
        linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
        try:
            flags = self._check(source, path)
        except (SyntaxError, ValueError, RecursionError) as error:
            return describe(error.with_traceback(None), folder)
        try:
            end: wire.Message = {"result": _execute(source, path, flags, names), "kept": source}
        except BaseException as error:
            # What it did before it raised has happened, so a replay must do it too.
            end = describe(error, folder) | {"kept": _survive(source, error)}
        self._program += end["kept"]
        return end

    def _check(self, source: str, path: str) -> int:
        """Refuse a block that could not follow the others in one file. Return that file's flags."""
        _compile_quietly(source, path)
        try:
            whole = _compile_quietly(self._program + source, path)
        except SyntaxError as error:
            raise SyntaxError(f"{error.msg}, once the blocks are one program") from None
        return whole.co_flags & __future__.annotations.compiler_flag


def _compile_quietly(source: str, path: str) -> types.CodeType:
    with warnings.catch_warnings():  # or every block would repeat those of the blocks before
        warnings.simplefilter("ignore")
        return compile(source, path, "exec")


def _execute(source: str, path: str, flags: int, names: dict[str, Any]) -> str:
    """Run a block, and word the value of its last line as a prompt would."""
    tree = ast.parse(source, path)
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr):
        exec(compile(tree, path, "exec", flags), names)
        return ""
    tree.body.pop()
    exec(compile(tree, path, "exec", flags), names)
    value = eval(compile(ast.Expression(last.value), path, "eval", flags), names)
    # The trace has said what a call returned, in far fewer words.
    traced = isinstance(last.value, ast.Call) and type(value).__module__.startswith("etude.")
    return "" if value is None or traced else brief(value)


def _survive(source: str, error: BaseException) -> str:
    """Wrap a block that raised, so that a program goes on after it."""
    caught = "Exception" if isinstance(error, Exception) else "BaseException"
    ending = f"except {caught}:  # it raised {type(error).__name__}\n    pass\n"
    indented = f"try:\n{textwrap.indent(source, '    ')}{ending}"
    with contextlib.suppress(SyntaxError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        compile(indented, "", "exec")
        # Indenting alters a string of several lines.
        inner = getattr(ast.parse(indented).body[0], "body", [])
        if list(map(ast.dump, inner)) == list(map(ast.dump, ast.parse(source).body)):
            return indented
    return f"try:\n    exec({source!r})\n{ending}"
