"""A code hash is the same on every Python."""

import pytest

from common.runner.loading.source import without_comments


# As Python 3.11's `ast.unparse` writes them, which is what stored hashes were made from.
@pytest.mark.parametrize(
    "code",
    [
        "f'{x!r:>{width}.2f} {{y}}\\n'",
        """f"{row['name']} {', '.join(words)}\"""",
        """f\"\"\"{f"{row['name']}"}!\"\"\"""",
        """f'''<a href="{row['link']}">'''""",
        """f'{ {1: 2}[key]}'""",
    ],
)
def test_f_strings_keep_their_quotes(code):
    assert without_comments(f"text = ({code})  # A comment.".encode()).decode() == f"text = {code}"
