"""Takes the bodies out of an algorithm's functions, and puts one of a student's functions back in."""

import ast
from collections.abc import Iterator, Sequence
from importlib.util import decode_source

from common.errors import UsageError
from common.runner import BLANK, Algorithm, Function, did_you_mean, functions_of, load_algorithm

_LOOPS = ("train_episode", "train_rollout", "train_update")


def chosen_functions(algorithm: Algorithm, words: Sequence[str]) -> list[str]:
    """The full names that the words stand for. No word stands for the equations."""
    functions = functions_of(algorithm.sources)
    equations = [
        name
        for name, each in functions.items()
        if each.file == "agent.py" and "." not in name and ast.get_docstring(each.node)
    ]
    groups = {"equations": equations or ["Agent.act"], "loop": [name for name in _LOOPS if name in functions]}
    names = []
    for word in words or ["equations"]:
        found = [word] if word in functions else groups.get(word)
        found = found or [name for name in functions if name.endswith(f".{word}")]
        if not found:
            raise UsageError(
                f"{algorithm.name} has no function {word}. {did_you_mean(word, [*groups, *functions])}"
            )
        if len(found) > 1 and word not in groups:
            raise UsageError(f"{word} could be {' or '.join(found)}. Give its class too.")
        names += found
    return [name for name in functions if name in names]


def blanked(algorithm: Algorithm, names: Sequence[str]) -> dict[str, bytes]:
    """The sources, with only the signature and the docstring of each named function."""
    texts, functions = _lines(algorithm), functions_of(algorithm.sources)
    for each in sorted((functions[name] for name in names), key=lambda each: -each.node.lineno):
        lines, first = texts[each.file], each.body[0]
        if first.lineno == each.node.lineno:
            raise UsageError(
                f"{each.name} stands on one line ({each.place}). Give its body a line of its own."
            )
        start = first.lineno - 1
        while lines[start - 1].strip()[:1] in ("", "#"):  # A comment on the first statement goes with it.
            start -= 1
        hint = [f"# The original draws with {', then '.join(draws)}."] if (draws := _draws(each)) else []
        body = [*hint, BLANK.replace("'", '"')]
        lines[start : each.node.end_lineno] = [" " * first.col_offset + line for line in body]
    return _sources(texts)


def leaves_choices(function: Function) -> bool:
    """Whether a right version may give other results, by other random draws or another order of its steps."""
    if "." in function.name or function.name in _LOOPS:
        return True
    calls = [ast.unparse(node.func) for node in ast.walk(function.node) if isinstance(node, ast.Call)]
    draws = any(call.rpartition(".")[2].startswith(("rand", "sample", "rsample")) for call in calls)
    return draws or bool(_draws(function))


def with_only(name: str, folder: Algorithm, parent: Algorithm) -> Algorithm:
    """The folder with its own function `name`, its own helpers, and the parent's version of all the rest."""
    texts, theirs = _lines(folder), _lines(parent)
    own, originals = functions_of(folder.sources), functions_of(parent.sources)
    others = [own[other] for other in own.keys() & originals.keys() - {name}]
    for each in sorted(others, key=lambda each: -each.node.lineno):
        original = originals[each.name]
        margin = texts[each.file][each.node.lineno - 1][: each.node.col_offset]
        texts[each.file][each.lines] = [
            margin + line[original.node.col_offset :] for line in theirs[original.file][original.lines]
        ]
    for file in texts.keys() & theirs.keys():  # An editor removes the imports that a blank leaves unused.
        statements = ast.parse(parent.sources[file]).body
        futures = [number for number, line in enumerate(texts[file], 1) if line.startswith("from __future__")]
        top = max(futures, default=0)
        texts[file][top:top] = [
            ast.unparse(each) for each in statements if isinstance(each, ast.Import | ast.ImportFrom)
        ]
    for original in (originals[other] for other in originals.keys() - own.keys() if "." not in other):
        texts.setdefault(original.file, []).extend(theirs[original.file][original.lines])
    return load_algorithm(folder.folder, _sources(texts))


def _draws(function: Function) -> list[str]:
    return [
        ast.unparse(call.func)
        for call in _calls(function.node)
        if any(ast.unparse(part).endswith("rng") for part in [getattr(call.func, "value", call), *call.args])
    ]


def _calls(node: ast.AST) -> Iterator[ast.Call]:
    """In the order in which they run: in `a() if b() else c()`, that is b first."""
    for child in ast.iter_child_nodes(node):
        yield from _calls(child)
    if isinstance(node, ast.Call):
        yield node


def _lines(algorithm: Algorithm) -> dict[str, list[str]]:
    return {file: decode_source(source).split("\n") for file, source in algorithm.sources.items()}


def _sources(texts: dict[str, list[str]]) -> dict[str, bytes]:
    return {file: "\n".join(lines).encode() for file, lines in texts.items()}
