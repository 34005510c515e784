"""Trains an algorithm. `zoo train NAME --help` lists its flags."""

from common.errors import UsageError
from common.runner import Parser, train_from_words


def main(words: list[str], parser: Parser) -> None:
    """The flags depend on the algorithm, so this command reads its own words."""
    if words and not words[0].startswith("-"):
        return train_from_words(words[0], words[1:], f"zoo train {words[0]}")
    if {"-h", "--help"} & set(words):
        parser.add_argument("name", metavar="NAME|FOLDER", help="a bundled algorithm, or your own folder")
        parser.read(["--help"])
    raise UsageError("Name the algorithm first: zoo train NAME [flags]. `zoo list` shows the names.")
