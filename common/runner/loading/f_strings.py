"""Writes f-strings as Python 3.11's `ast.unparse` does, so that a code hash is the same on every Python."""

import ast

_HIDE_BRACES, _SHOW_BRACES = str.maketrans("{}", "⦃⦄"), str.maketrans("⦃⦄", "{}")


class SameQuotes(ast.NodeTransformer):
    """Python 3.11 writes f"{d['a']}", and some later versions write f'{d['a']}'.

    All versions choose quotes that the plain text lacks, so each field is handed over as plain text.
    """

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.Name:
        parts = [self.visit(part) for part in node.values]
        return ast.Name(ast.unparse(ast.JoinedStr(parts)).translate(_SHOW_BRACES))

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.Constant:
        node.value = self.visit(node.value)
        return ast.Constant(ast.unparse(node).translate(_HIDE_BRACES))
