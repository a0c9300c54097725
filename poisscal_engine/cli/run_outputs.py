"""The reports and JSON that `poisscal run` writes, and their entries for the project's audit trail."""

import argparse
import sys
from collections.abc import Callable, Sequence
from typing import Any

from poisscal_engine.cli import results_first
from poisscal_engine.core.errors import OutputError
from poisscal_engine.core.phrases import joined, quoted
from poisscal_engine.document.blocks import Document
from poisscal_engine.project import Export, Project
from poisscal_engine.project.audit import sha256
from poisscal_engine.report.export import write_report
from poisscal_engine.report.run_exports import record_exports


def write_outputs(
    args: argparse.Namespace,
    project: Project,
    names: Sequence[str],
    report: Callable[[], Document],
    results: Callable[[], dict[str, Any]],
) -> None:
    """What was written before a failure is on record too. A folder that takes no record costs only a warning."""
    of = f"of {joined([*map(quoted, names)])} on {quoted(project.sources[0].name)}"
    named = project.presentation.name_clusters if args.name_clusters is None else args.name_clusters
    written: list[tuple[str, str]] = []

    def note(export: Export) -> None:
        written.append((export.description, export.sha256))

    try:
        if args.report:
            document = report()
            for path in args.report:
                write_report(document, path)
                note(Export.of(f"the {'short ' * args.brief}report {of}{', naming clusters,' * named}", path))
        for what, where in results_first.write_json(args, results):
            if isinstance(where, bytes):
                written.append((f"Exported {what} {of} to standard output.", sha256(where)))
            else:
                note(Export.of(f"{what} {of}", where))
    finally:
        try:
            record_exports(project, args.project, ((f"{text} By poisscal run.", digest) for text, digest in written))
        except OutputError as error:
            cause = error.__cause__.strerror if isinstance(error.__cause__, OSError) else None
            warning = "The exports are not in the audit trail, because nothing could be written beside the project"
            print(f"poisscal: {warning}{f' ({cause})' if cause else ''}.", file=sys.stderr)
