"""The diagnosis in words: what is wrong, its plot and its remedy; or how much could still be wrong."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import pandas as pd

from poisscal_engine.analyses.answer_options import AnswerOptions
from poisscal_engine.analyses.calibration import sources
from poisscal_engine.analyses.calibration.cautions import OBSTACLES
from poisscal_engine.analyses.calibration.report_plots import ratio_plot
from poisscal_engine.analyses.common.unit import Unit, rate_unit
from poisscal_engine.analyses.diagnosis.bands import Bands, bands
from poisscal_engine.analyses.diagnosis.compute import MATERIAL, Checked, Tested, run_checks
from poisscal_engine.analyses.diagnosis.directions import MOST_LEVELS
from poisscal_engine.analyses.diagnosis.mending import remedies
from poisscal_engine.analyses.procedure import Procedure
from poisscal_engine.core.notices import Notice
from poisscal_engine.core.phrases import counted, joined, listed
from poisscal_engine.design.terms import term_label
from poisscal_engine.design.time_at_risk import may_end_at_events
from poisscal_engine.document.blocks import Block, Column, Figure, Paragraph, Section, Table
from poisscal_engine.document.formatting import level_text, p_phrase, percent
from poisscal_engine.document.frames import Layout, frame_table
from poisscal_engine.model import Fit
from poisscal_engine.model.main_contrasts import main_term, named_effect

FOUND = "model_diagnosed"
_CLEAR_P = 0.01  # above it, a finding is a note and not a warning
_OBSTACLES = OBSTACLES | {
    "exact_fit": "the model fits the counts exactly",
    "one_series": "the rows are one series, and the checks need independent clusters",
    "nothing_to_check": "no shape, interaction, exposure or time that it leaves out varies in enough clusters",
}


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """`effect` is the predictor whose interactions were checked. Every p-value allows for all the checks."""

    fit: Fit
    effect: str | None
    tested: Tested
    bands: Bands | None = None  # along the first finding's column

    def __repr__(self) -> str:
        return f"<Diagnosis: {counted(len(self.tested.findings), 'finding')}, p = {self.p:.3g}>"

    @property
    def p(self) -> float:
        """Of all the checks together; NaN if none could be made."""
        return self.tested.p

    @property
    def findings(self) -> list[dict[str, Any]]:
        """Each has check, columns, p, size, limit and message."""
        return [one.to_json() | {"message": f"{_fault(self.fit, one)}."} for one in self.tested.findings]

    @property
    def checks(self) -> pd.DataFrame:
        """A row for each check: check, columns, p, size and limit."""
        return pd.DataFrame([one.to_json() for one in self.tested.checks], columns=[*_TABLE])

    @property
    def material(self) -> list[Checked]:
        """The findings that are large enough to matter, and clear enough to stand with the main finding."""
        return [one for one in self.tested.findings if one.size >= MATERIAL and one.p <= _CLEAR_P]

    def to_json(self) -> dict[str, Any]:
        return {"p": self.p, "findings": self.findings, "checks": [one.to_json() for one in self.tested.checks]}


_TABLE = ("check", "columns", "p", "size", "limit")


class Report(Procedure[Diagnosis]):
    references: ClassVar = {
        "Šidák, 1967": "Šidák Z (1967). Rectangular confidence regions for the means of multivariate normal "
        "distributions. Journal of the American Statistical Association 62, 626–633."
    }

    def compute(self) -> Diagnosis | None:
        return self.attempt("The model was not diagnosed", self._diagnose)

    def _diagnose(self) -> Diagnosis:
        fit, sample = self.fit, sources.fitted(self.fit).sample
        effect = named_effect(fit.design) or next(iter(main_term(fit.design)), None)
        tested = run_checks(fit, sample, effect, self.progress)
        return Diagnosis(fit, effect, tested, bands(fit, sample, tested.findings[0]) if tested.findings else None)

    def notices(self) -> list[Notice]:
        """The cautions on the main finding."""
        return [
            Notice(
                FOUND,
                f"{_fault(self.fit, one)} ({p_phrase(one.p)}). {_size(self.fit, one)}, so this finding may mislead.",
                "warning",
                "calibration",
                self._remedies[one],
                with_finding=True,
            )
            for one in self.result.material
        ]

    def blocks(self) -> list[Block]:
        fit, tested = self.fit, self.result.tested
        if tested.obstacle:
            return [Paragraph(f"The form of the model cannot be diagnosed: {_OBSTACLES[tested.obstacle]}.")]
        allowing = f", allowing for all {len(tested.checks)} checks" if len(tested.checks) > 1 else ""
        if not tested.findings:
            widest = max(tested.checks, key=lambda one: one.limit)
            room = f"out by up to {percent(widest.limit, 0)}" if widest.limit < 1 else "out by any amount"
            text = (
                f"No fault was found in the form of the model ({p_phrase(tested.p)}{allowing}). One too small for "
                f"these data to show could still put a typical row's predicted {fit.design.measure.noun} {room}, "
                f"through {_name(fit, widest)}."
            )
            return [Paragraph(text, "lead"), Section("diagnosis-checks", "The checks", (self._table(),), folded=True)]
        blocks: list[Block] = []
        for one in tested.findings:
            lead = f"{_fault(fit, one)} ({p_phrase(one.p)}{'' if blocks else allowing})."
            blocks += [Paragraph(lead, "lead"), self._advice(one)]
        return [*blocks, self._figure(), self._table()]

    def methods(self) -> list[str]:
        tested, sentences = self.result.tested, []
        if tested.checks:
            names = dict.fromkeys(_name(self.fit, one) for one in tested.checks)
            design = self.fit.design
            robust = "cluster-robust" if len(design.clusters) < len(design.rows) else "robust"
            sentences.append(
                f"The form of the model was examined by {robust} score tests of {joined([*names])}, with the chance of "
                "any false alarm held over all of them by a weighted correction (Šidák, 1967)."
            )
        if changes := self.options.prompted_by_data:
            sentences.append(
                f"Checks of an earlier fit to the same data prompted a change to the model: {joined(changes)}. This "
                "was not planned beforehand, and the intervals and p-values do not allow for it."
            )
        return sentences

    def tables(self) -> dict[str, pd.DataFrame]:
        checks = self.result.checks
        return {"diagnosis": checks.assign(columns=checks["columns"].map(term_label))} if len(checks) else {}

    @cached_property
    def _remedies(self) -> dict[Checked, Any]:
        prompted = self.options.prompted_by_data
        return {one: remedies(self.fit.design, one, prompted) for one in self.result.tested.findings}

    def _advice(self, finding: Checked) -> Notice:
        offered, text = self._remedies[finding], _size(self.fit, finding)
        text += "." if finding.size >= MATERIAL else ", which is unlikely to matter."
        if offered and finding is self.result.tested.findings[0]:
            text += " If you change the model, the audit trail and Methods will say that the data prompted it."
        elif finding.fault == "link":
            text += " No single change answers this. Look for a missing predictor, curve or interaction."
        warns = finding in self.result.material
        return Notice(FOUND, text, "warning" if warns else "note", "calibration", offered)

    def _figure(self) -> Figure:
        fit, found, finding = self.fit, self.result.bands, self.result.tested.findings[0]
        assert found
        unit: Unit = self.study.unit or rate_unit(fit.design, AnswerOptions())
        by = finding.columns[-1] if finding.columns else f"predicted {fit.design.measure.noun}"
        series = [f"{finding.columns[0]} = {level}" for level in found.within.labels] if found.within else []
        if finding.columns:
            plot = ratio_plot(by, found.along, found.table, series)
        else:
            axis, per = f"{by.capitalize()} {unit.label}", unit.exposure
            plot = ratio_plot(axis, found.along.scaled(per), found.table, per=per)
        caption = (
            f"If the model were right, the points would scatter about 1, most of their {level_text(fit.spec.level)} "
            "intervals crossing it. Above 1 there were more events than expected."
        )
        return Figure(f"Observed ÷ expected events, by {by}", plot, caption)

    def _table(self) -> Table:
        fit, tested = self.fit, self.result.tested
        noun, found = fit.design.measure.noun, {(one.fault, one.columns) for one in tested.findings}
        checks = sorted(tested.checks, key=lambda one: ((one.fault, one.columns) not in found, one.p))

        def verdict(one: Checked) -> str:
            if (one.fault, one.columns) in found:
                return "fails"
            return "fails, but may echo a fault above" if one.p <= 1 - fit.spec.level else "nothing found"

        names = [_name(fit, one) for one in checks]
        frame = pd.DataFrame([vars(one) for one in checks])
        frame = frame.assign(name=[name[0].upper() + name[1:] for name in names], verdict=[*map(verdict, checks)])
        layout: Layout = {
            "name": (Column("Check"), None),
            "verdict": (Column("Result"), None),
            "p": (Column("p", "It allows for all the checks made."), "p_value"),
            "size": (Column("Error", f"The root mean square error of the rows' predicted {noun}s."), "percent"),
            "limit": (Column("Could be", "The largest such error that the data leave plausible."), "percent"),
        }
        notes = [
            f"“Error” is how far this fault puts a typical row's predicted {noun} out, and “Could be” is its upper "
            f"{level_text(fit.spec.level)} confidence limit. The checks are of the fitted data."
        ]
        if may_end_at_events(fit.design):
            notes.append("Exposure and time are not checked, since a row's time at risk may end at its event.")
        if crowded := tested.too_many_levels:
            notes.append(f"With more than {MOST_LEVELS} levels, {listed(crowded)} had no check of interactions.")
        return frame_table("", frame, layout, *notes)


def _name(fit: Fit, check: Checked) -> str:
    """'the shape of age'."""
    about = term_label(check.columns)
    return {
        "shape": f"the shape of {about}",
        "link": "the log link",
        "exposure": f"proportionality to {about}",
        "interaction": f"the interaction {about}",
        "drift": f"drift over {about}",
    }[check.fault]


def _fault(fit: Fit, finding: Checked) -> str:
    """A sentence, without its full stop."""
    noun = fit.design.measure.noun
    match finding.fault, finding.columns:
        case "shape", (name,) if name in fit.spec.splines:
            return f"The spline in {name} is too stiff to follow the {noun}"
        case "shape", (name,):
            return f"The {noun} is not a straight line in {name}"
        case "interaction", (effect, name):
            return f"The effect of {effect} differs with {name}"
        case "exposure", (name,):
            way = "higher" if finding.rises else "lower"
            return f"Counts are not proportional to {name}: rows with more exposure have a {way} rate"
        case "drift", (name,):
            return f"The {noun} drifts over {name}, which the model leaves out"
    return f"The predictors' effects on the {noun} do not multiply as the model assumes"


def _size(fit: Fit, finding: Checked) -> str:
    return f"That puts a typical row's predicted {fit.design.measure.noun} out by about {percent(finding.size, 0)}"
