"""`poisscal run`: compute a project again, and say whether its stored results are reproduced."""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from poisscal_engine.cli import DISAGREED, output, results_first
from poisscal_engine.core.errors import PoisscalError
from poisscal_engine.core.phrases import listed, quoted
from poisscal_engine.document.blocks import Document, Section

if TYPE_CHECKING:
    from poisscal_engine.project import Project
    from poisscal_engine.project.rerun import Rerun

HELP = "Compute a project again, and compare with its stored results. The project is not changed."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", metavar="PROJECT", help="a .poisscal file")
    parser.add_argument("--analysis", metavar="NAME", help="run only this analysis, not all")
    parser.add_argument("--data", metavar="FILE", help="use this newer file, and show what changed")
    output.add_verification_arguments(parser)
    output.add_arguments(parser)
    output.add_report_arguments(parser)


def run(args: argparse.Namespace) -> int:
    output.check_paths(args, [args.project, args.data])
    output.start_r(args)
    from poisscal_engine.cli.run_outputs import write_outputs
    from poisscal_engine.project.rerun import rerun
    from poisscal_engine.report.run_exports import open_with_exports

    project = open_with_exports(args.project)
    names = _names(project, args.analysis)
    if args.data:
        from poisscal_engine.cli.run_newer import run_newer

        return run_newer(args, project, names)
    reruns = list(rerun(project, names, verify=lambda outcome: outcome))
    if reruns[0].refusal and not any(one.stored or one.result for one in reruns):
        raise reruns[0].refusal
    with results_first.terminal(args) as show:
        show(partial(_sections, project, reruns))
        reruns = results_first.each_verified(args, project, reruns, show)
        complaints = _complaints(project, reruns)
        for complaint in complaints:
            print(f"poisscal: {complaint}", file=sys.stderr)
        write_outputs(args, project, names, partial(_report, args, project, reruns), partial(_json, project, reruns))
    return DISAGREED if complaints else 0


def _names(project: "Project", chosen: str | None) -> list[str]:
    if not project.analyses:
        raise PoisscalError("The project has no analysis. Open it in the app and choose a model.", code="no_analysis")
    if chosen is not None and chosen not in project.analyses:
        names = listed([*map(quoted, project.analyses)])
        raise PoisscalError(f"The project has no analysis {quoted(chosen)}. It has {names}.", code="no_analysis")
    return [*project.analyses] if chosen is None else [chosen]


def _complaints(project: "Project", reruns: Sequence["Rerun"]) -> list[str]:
    """A sentence for each check that ran and disagreed."""
    complaints = [warning.message] if (warning := project.trail.warning()) else []
    for one in reruns:
        if one.reproduced is False:
            cause = one.refusal or f"{listed(one.differences)}.{one.stored.likely_cause if one.stored else ''}"
            if one.refusal and one.refusal.remedies:
                cause = f"{cause} Open the project in the app to answer."
            complaints.append(f"The stored results of {quoted(one.name)} are not reproduced: {cause}")
        if one.result and one.result.verdict == "differs":
            complaints.append(f"R's results for {quoted(one.name)} differ from PoissCal's.")
    return complaints


def _json(project: "Project", reruns: Sequence["Rerun"]) -> dict[str, Any]:
    """The keys of `poisscal fit` for the first analysis that has results, and every analysis under "project"."""
    first = next((one.result.record.results for one in reruns if one.result), {})
    trail = project.trail
    audit = {"intact": not trail.alerts, "alerts": [alert.detail for alert in trail.alerts]}
    return first | {"project": {"audit": audit, "analyses": [one.to_json() for one in reruns]}}


def _sections(project: "Project", reruns: Sequence["Rerun"]) -> list[Section]:
    from poisscal_engine.report.sections.audit import rerun_section, trail_banner

    def own(one: "Rerun") -> Section:
        notices = one.prepared.notices if one.prepared else ()
        results = results_first.result_sections(one.outcome) if one.outcome else []
        return Section("analysis", one.name, (*notices, *results, rerun_section(one)))

    return [*map(own, reruns), Section("audit", "Audit trail", (trail_banner(project.trail),))]


def _report(args: argparse.Namespace, project: "Project", reruns: Sequence["Rerun"]) -> Document:
    from poisscal_engine.report.compose import project_report

    return project_report(project, reruns, brief=args.brief, **output.report_choices(args))
