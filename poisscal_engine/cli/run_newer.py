"""`poisscal run --data`: a project's analyses on a newer file, and what that changes."""

import argparse
from collections.abc import Sequence

from poisscal_engine.cli import DISAGREED, output, results_first
from poisscal_engine.cli.run_outputs import write_outputs
from poisscal_engine.core.errors import PoisscalError
from poisscal_engine.core.phrases import quoted
from poisscal_engine.document.blocks import Document, Section
from poisscal_engine.project import Project
from poisscal_engine.project.newer import newer_source, with_main_file
from poisscal_engine.project.rerun import rerun
from poisscal_engine.report.compose import newer_file_report
from poisscal_engine.report.newer import compare_files, update_section


def run_newer(args: argparse.Namespace, earlier: Project, names: Sequence[str]) -> int:
    """Nobody watches a scheduled run, so an analysis that is refused stops it all."""
    project = with_main_file(earlier, newer_source(earlier.sources[0], args.data))
    reruns = list(rerun(project, names, verify=lambda outcome: outcome))
    for one in reruns:
        if one.refusal:
            answer = " To answer, use the newer file in the app." if one.refusal.remedies else ""
            raise PoisscalError(f"In {quoted(one.name)}: {one.refusal}{answer}", code=one.refusal.code)
    outcomes = {one.name: one.outcome for one in reruns if one.outcome}
    update = compare_files(earlier, project, names, computed=outcomes)

    def sections() -> list[Section]:
        shown = {name: tuple(results_first.result_sections(one)) for name, one in outcomes.items()}
        return [update_section(update), *(Section("analysis", name, own) for name, own in shown.items())]

    def report() -> Document:
        choices = output.report_choices(args)
        return newer_file_report(project, reruns, update_section(update), brief=args.brief, **choices)

    with results_first.terminal(args) as show:
        show(sections)
        reruns = results_first.each_verified(args, project, reruns, show)
        results = [one.result for one in reruns if one.result]
        added = {"project": {"analyses": [one.to_json() for one in reruns]}, "newer_file": update.to_json()}
        write_outputs(args, project, names, report, lambda: results[0].record.results | added)
    return DISAGREED if project.trail.alerts or any(result.verdict == "differs" for result in results) else 0
