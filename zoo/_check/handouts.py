"""Notices homework that began from another version of its algorithm.

Each function is marked among the functions of today's version. One that was written for other signatures and
other neighbours would fail there, however right it is.
"""

import ast
from collections.abc import Sequence

from common.runner import Algorithm, Function, functions_of

_Parts = dict[str, str]


def other_version(folder: Algorithm, parent: Algorithm, assigned: Sequence[str]) -> str | None:
    """Why the folder cannot be marked, if it began from another version. It raises `SyntaxError`.

    A student may change some of the handout's wording, or some of its code. Where a file has other code and
    most of its wording differs too, it is from another handout.
    """
    for file in sorted(folder.sources.keys() & parent.sources.keys() - {"config.py"}):
        (own_wording, own_code), (wording, code) = (
            _given(file, each.sources[file], assigned) for each in (folder, parent)
        )
        reworded = sum(own_wording.get(name) != text for name, text in wording.items())
        if 2 * reworded > len(wording) and any(own_code.get(name) != text for name, text in code.items()):
            return (
                f"Its {file} is from another version of {parent.name}: the code and the docstrings that were "
                "given differ. Mark it with the version of Study Zoo that handed it out, or move the answers "
                "into a new handout from `zoo new --blank`."
            )
    return None


def _given(file: str, source: bytes, assigned: Sequence[str]) -> tuple[_Parts, _Parts]:
    """What a handout gives, by name: the wording of each part, and its code."""
    functions, module = functions_of({file: source}), ast.parse(source, file)
    wording = {name: _docstring(each.node) for name, each in functions.items()}
    code = {name: _code(each, name in assigned) for name, each in functions.items()}
    wording["the file's docstring"] = _docstring(module)
    for node in module.body:
        if isinstance(node, ast.If):  # The block that launches main.py.
            wording[ast.unparse(node.test)] = code[ast.unparse(node.test)] = ast.dump(node)
    return wording, code


def _docstring(node: ast.Module | ast.FunctionDef) -> str:
    return " ".join((ast.get_docstring(node) or "").split())


def _code(function: Function, is_assigned: bool) -> str:
    """Of an assigned function only the number of parameters is given, since a student may rename them."""
    parameters = function.node.args
    return str(len(parameters.args)) if is_assigned else "".join(map(ast.dump, [parameters, *function.body]))
