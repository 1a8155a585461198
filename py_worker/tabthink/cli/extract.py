"""`tabthink extract --field NAME... PATH...`: a table from files, as CSV."""

import argparse
import csv
import io
import sys
from collections import Counter
from pathlib import Path

from tabthink.cli.files import Files, add_search_flags
from tabthink.cli.source import add_model_flags, source_of
from tabthink.cli.terminal import aside, use_utf8, write
from tabthink.documents.extraction import Extraction, table_for
from tabthink.documents.spreadsheet import csv_header, csv_row
from tabthink.errors import TabthinkError
from tabthink.native.api import LocalModel


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="files or folders")
    parser.add_argument(
        "--field",
        action="append",
        required=True,
        metavar="NAME",
        help="a thing to find, or a question; repeatable",
    )
    add_model_flags(parser)
    add_search_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    source = source_of(arguments)
    fields = list(dict.fromkeys(" ".join(field.split()) for field in arguments.field))
    if not all(fields):
        raise TabthinkError("bad_fields", "A field has no name.")
    files = Files(arguments.paths, arguments)
    table, printed = table_for(fields, files.documents), 0

    def print_rows() -> None:
        """In the files' order, as soon as those before are there."""
        nonlocal printed
        while printed < len(table.rows) and table.rows[printed].cells:
            _print(csv_row(table.rows[printed]))
            printed += 1

    use_utf8()
    with LocalModel(source) as model:
        _print(csv_header(table))
        try:
            model.call(
                lambda replier: Extraction(replier, files.search).fill(table, files.documents, print_rows)
            )
        except (KeyboardInterrupt, TabthinkError):
            rest = [row for row in table.rows[printed:] if row.cells]
            done, printed = printed + len(rest), len(table.rows)
            for row in rest:
                _print(csv_row(row))
            aside(f"[Stopped after {done} of {len(table.rows)} files.]\n")
            raise
    states = Counter(cell.state for row in table.rows for cell in row.cells or [])
    aside(
        f"[Of the cells: {states['found']} found, {states['unquoted'] + states['unsupported']} "
        f"unverified, {states['absent'] + states['unseen']} not found, {states['failed']} with no answer.]\n"
    )
    return 0


def _print(row: list[str]) -> None:
    csv.writer(line := io.StringIO(), lineterminator="\n").writerow(row)
    write(sys.stdout, line.getvalue())
