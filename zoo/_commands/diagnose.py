"""Says why a run does not learn, with the evidence and the flag to try."""

from common.runner import Parser


def add_flags(parser: Parser) -> None:
    parser.add_argument("run", metavar="RUN", help="the folder of a finished or running run")


def run(run: str) -> int:
    from .._diagnose import diagnose

    diagnosis = diagnose(run)
    print(diagnosis)
    return 0 if diagnosis.passed else 1
