"""Parses sketches and says what they call, reach for and hard-code. It runs none of them.

Standard input is a JSON list of skills, each a list of sources. Standard output is the same
shape, with a list of facts for each source.
"""

import ast
import builtins
import json
import re
import sys
import textwrap
import warnings
from collections.abc import Iterator

Fact = dict[str, object]
Vector = list[float | None]

PLACE = re.compile(r"pos(ition)?s?|xyz?|target|goal|cent(er|re)|loc(ation)?|(way)?points?|spot")
NO_PLACE = re.compile(
    r"off(set)?s?|deltas?|d|rel(ative)?|local|shift|bias|nudge|step|dir(ection)?|axis|normal|size"
    r"|extents?|dims?|tol(erance)?|margin|err(or)?|rpy|euler|rot|deg|joints?|vel|gains?|weights?"
    r"|px|pixels?|colou?r|rgb|fractions?|quantiles?|noise|std|range|limits?"
)
WRAPPERS = {"array", "asarray", "tuple", "list"}
REACH_M = 3.0


def dotted(node: ast.AST) -> str:
    """Spell a.b.c. What is no name, as in f().b, is left empty."""
    if isinstance(node, ast.Attribute):
        return f"{dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def bindings(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]


def assignments(tree: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if isinstance(target, ast.Name):
                    yield target.id, node.value
                elif isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
                    yield from zip(map(dotted, target.elts), node.value.elts, strict=False)


class Skill:
    """All the sketches of one skill, since a later one may use what an earlier one defines."""

    def __init__(self, trees: list[ast.AST]) -> None:
        bound = [name for tree in trees for name in bindings(tree)]
        self.bound = set(bound)
        self.constants = {
            name: value
            for tree in trees
            for name, value in assignments(tree)
            if bound.count(name) == 1
        }

    def resolve(self, node: ast.expr) -> ast.expr:
        for _ in range(8):  # names may form a ring
            if isinstance(node, ast.Name) and node.id in self.constants:
                node = self.constants[node.id]
            elif isinstance(node, ast.Call) and dotted(node.func).split(".")[-1] in WRAPPERS:
                node = node.args[0] if node.args else node
        return node

    def number(self, node: ast.expr) -> float | None:
        try:
            value = ast.literal_eval(self.resolve(node))
        except (ValueError, TypeError):
            return None
        return float(value) if type(value) in (int, float) and abs(value) < REACH_M else None

    def vector(self, node: ast.expr, depth: int = 0) -> Vector:
        node = self.resolve(node)
        if isinstance(node, ast.List | ast.Tuple):
            return [self.number(part) for part in node.elts]
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub) and depth < 4:
            left, right = self.vector(node.left, depth + 1), self.vector(node.right, depth + 1)
            # Only whether each part is a number, and zero, matters.
            pairs = zip(left, right, strict=False)
            return [None if a is None or b is None else a or b for a, b in pairs]
        return []

    def fixed(self, node: ast.expr) -> bool:
        """Tell whether x and y are numbers. A height alone is often a clearance."""
        vector = self.vector(node)
        return len(vector) in (2, 3) and None not in vector[:2] and any(vector[:2])

    def places(self, tree: ast.AST) -> Iterator[ast.expr]:
        """Yield what is used as a position, or named like one."""
        for name, value in assignments(tree):
            parts = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())
            if any(map(PLACE.fullmatch, parts)) and not any(map(NO_PLACE.fullmatch, parts)):
                yield value
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and dotted(node.func) == "Pose":
                yield from node.args[:1]
                yield from (given.value for given in node.keywords if given.arg == "position")
            elif isinstance(node, ast.Dict):
                for key, value in zip(node.keys, node.values, strict=True):
                    if isinstance(key, ast.Constant) and key.value == "position":
                        yield value

    def facts(self, tree: ast.AST) -> Iterator[Fact]:
        for node in ast.walk(tree):
            if isinstance(node, ast.Call):
                name = dotted(node.func)
                root = name.partition(".")[0]
                if root and root not in self.bound and not hasattr(builtins, root):
                    keywords = [given.arg for given in node.keywords if given.arg]
                    yield fact("call", node.lineno, name) | {"keywords": keywords}
                elif name in ("__import__", "importlib.import_module") and node.args:
                    yield fact("import", node.lineno, str(getattr(node.args[0], "value", "")))
            elif isinstance(node, ast.Import):
                yield from (fact("import", node.lineno, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield fact("import", node.lineno, node.module or "")
            elif isinstance(node, ast.Attribute):
                yield fact("attribute", node.lineno, dotted(node))
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield fact("string", node.lineno, node.value)
        for place in filter(self.fixed, self.places(tree)):
            literal = self.resolve(place)
            line = literal.lineno if literal in ast.walk(tree) else place.lineno
            yield fact("position", line, ast.unparse(literal))


def fact(kind: str, line: int, text: str) -> Fact:
    return {"kind": kind, "line": line, "text": text}


def parse(source: str) -> ast.AST | Fact:
    try:
        return ast.parse(textwrap.dedent(source))
    except SyntaxError as error:
        return fact("syntax", error.lineno or 1, error.msg)
    except (ValueError, RecursionError, MemoryError):
        return fact("syntax", 1, "it is nested too deeply")


def examine(sources: list[str]) -> list[list[Fact]]:
    parsed = [parse(source) for source in sources]
    skill = Skill([tree for tree in parsed if isinstance(tree, ast.AST)])
    try:
        return [list(skill.facts(tree)) if isinstance(tree, ast.AST) else [tree] for tree in parsed]
    except RecursionError:
        return [[fact("syntax", 1, "it is nested too deeply")] for _ in parsed]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sys.stdout.write(json.dumps([examine(sources) for sources in json.load(sys.stdin.buffer)]))
