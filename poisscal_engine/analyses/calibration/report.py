"""The calibration page: the verdict, one plot and one table. The rest is folded."""

from dataclasses import replace

import numpy as np
import pandas as pd

from poisscal_engine.analyses.calibration.cautions import FAILED, UNINFORMATIVE
from poisscal_engine.analyses.calibration.checking import Calibration, calibrate, calibrate_predictions
from poisscal_engine.analyses.calibration.options import GROUP_BY_NAMES, SOURCE_NAMES, PredictionSpec
from poisscal_engine.analyses.calibration.report_curves import curve_section, variability_section
from poisscal_engine.analyses.calibration.report_plots import ratio_plot
from poisscal_engine.analyses.calibration.report_reading import (
    allowing,
    allows_for_clusters,
    forced_sentence,
    grouped_by,
    in_unit,
    reading,
    source_sentence,
)
from poisscal_engine.analyses.calibration.report_tables import (
    group_section,
    main_table,
    performance_sections,
    residual_section,
)
from poisscal_engine.analyses.calibration.resampling import DRAWS
from poisscal_engine.analyses.procedure import Place, Procedure
from poisscal_engine.core.errors import Cancelled, PoisscalError
from poisscal_engine.core.notices import Notice
from poisscal_engine.core.phrases import counted
from poisscal_engine.document.blocks import Block, Figure, Paragraph, Section
from poisscal_engine.document.formatting import level_text


class Report(Procedure[Calibration]):
    def compute(self) -> Calibration | None:
        """A refusal is raised where calibration is all that was asked for. Otherwise the fit stands without it."""
        study, options = self.study, self.options
        if isinstance(study.spec.roles, PredictionSpec):
            return calibrate_predictions(study.table, study.spec.roles, options, self.progress)
        try:
            second = study.second_table(options.without_strays().second_file)
            return calibrate(self.fit, options, self.progress, second, study.unit)
        except PoisscalError as refusal:
            if isinstance(refusal, Cancelled) or not study.whole:
                raise
            self.raised.append(Notice(refusal.code, str(refusal), about="calibration", remedies=refusal.remedies))
            return None

    @property
    def _diagnosed(self) -> bool:
        """Whether the diagnosis has said what is wrong with the very model whose form this checks."""
        diagnosis = self.study.diagnosis
        return bool(diagnosis and diagnosis.material and self.result.source != "second-file")

    def notices(self) -> list[Notice]:
        return [notice for notice in self.result.notices if not (notice.code == FAILED and self._diagnosed)]

    def place(self) -> Place:
        """Before the diagnosis, if it is out of sample or finds a departure that the diagnosis does not explain."""
        calibration = self.result
        return (
            "first" if calibration.source != "fitted" or (calibration.departures and not self._diagnosed) else "listed"
        )

    def sections(self) -> tuple[Section, ...]:
        """Under a diagnosis's own plot and table, the default groups are folded too."""
        main, *rest = calibration_sections(self.result)
        unasked = self.result.source == "fitted" and self.options.group_by == "rate"
        return (replace(main, folded=self._diagnosed and unasked), *rest)

    def methods(self) -> list[str]:
        return [methods_sentences(self.result.shown)]

    def tables(self) -> dict[str, pd.DataFrame]:
        instead = self.result.instead
        return {"calibration": self.result.groups} | ({"calibration_instead": instead.groups} if instead else {})


def calibration_sections(calibration: Calibration) -> tuple[Section, ...]:
    shown = calibration.shown
    blocks: list[Block] = [Paragraph(forced_sentence(calibration))] if calibration.uninformative else []
    said = (FAILED, UNINFORMATIVE) if calibration.uninformative else (FAILED,)
    notices = [notice for notice in shown.notices if notice.code not in said]
    if shown.uninformative:
        return Section("calibration", "Calibration", (*blocks, *notices)), *_details(calibration)
    lead, *rest = reading(shown)
    blocks += [Paragraph(lead, "lead"), Paragraph(" ".join([*rest, source_sentence(shown)]))]
    blocks += [*notices, _plot(shown), main_table(shown)]
    return Section("calibration", "Calibration", tuple(blocks)), *_details(calibration)


def _details(calibration: Calibration) -> list[Section]:
    """Curves that the user asked for are open."""
    shown = calibration.shown
    sections = [*performance_sections(shown), group_section(calibration)]
    sections += [] if shown.groups["forced"].all() else [residual_section(shown)]
    sections += [curves := curve_section(calibration)]
    sections += [] if calibration.measure.is_risk else [variability_section(calibration)]
    return [replace(section, folded=not (section is curves and calibration.against)) for section in sections]


def _plot(calibration: Calibration) -> Figure:
    by = grouped_by(calibration)
    axis = by if calibration.options.group_by == "column" else by.capitalize()
    axis += f" {calibration.unit.label}" if calibration.by_rate else ""
    interval = f", with its {level_text(calibration.spec.level)} interval{allowing(calibration)}"
    caption = (
        f"A point for each group{interval if calibration.groups['ratio_low'].notna().any() else ''}. Above 1 there "
        "were more events than expected."
    )
    per = calibration.unit.exposure if calibration.by_rate else None
    plot = ratio_plot(axis, in_unit(calibration), calibration.groups, per=per)
    return Figure(f"Observed ÷ expected events, by {by}", plot, caption)


def methods_sentences(calibration: Calibration) -> str:
    """For a paper's methods section."""
    options, source = calibration.options, calibration.source
    where = "predictions made elsewhere" if source == "supplied" else f"predictions from {SOURCE_NAMES[source]}"
    where = where if calibration.spec.cluster else where.removesuffix(" by whole clusters")
    named = GROUP_BY_NAMES[options.group_by].replace("rate", calibration.measure.noun)
    by = options.column if options.group_by == "column" else named
    clustered = allows_for_clusters(calibration)
    allowed = "allow for clustering" if clustered else "take the rows to be independent"
    if source == "fitted":
        allowed += f" and {'' if clustered else 'allow '}for the estimation of the coefficients"
    intervals = f", with intervals that {allowed}" if calibration.groups["ratio_low"].notna().any() else ""
    text = (
        f"Calibration was assessed on {where}, by comparing observed with expected events in "
        f"{counted(len(calibration.groups), 'group')} formed by {by}{intervals}."
    )
    if calibration.groups["own_coefficient"].all():
        text += " The model had a coefficient for each group, so this comparison could show no error."
    elif np.isnan(calibration.p):
        text += " The data allowed no overall test."
    if not np.isnan(calibration.p):
        text += (
            f" The overall test referred the standardised squared discrepancies to {DRAWS:,} draws of a wild "
            f"{'cluster ' if clustered else ''}bootstrap or of its normal limit (seed {options.seed})."
        )
    if calibration.performance and not np.isnan(calibration.performance.slope.estimate):
        text += (
            " The calibration slope came from a Poisson regression on the logarithm of the predicted "
            f"{calibration.measure.noun}."
        )
    return text
