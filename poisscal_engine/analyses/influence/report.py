"""The influence of each cluster, in words."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from poisscal_engine.analyses.influence.compute import (
    LEAST_SHARE,
    Influence,
    Refit,
    cluster_influence,
    refit_with_all,
    refit_without,
)
from poisscal_engine.analyses.influence.decisive import Decisive, decisive_clusters
from poisscal_engine.analyses.procedure import Procedure
from poisscal_engine.core.labels import label
from poisscal_engine.core.notices import Notice, Remedy
from poisscal_engine.core.phrases import listed, quoted
from poisscal_engine.document.blocks import Block, Cell, Column, Figure, Number, Paragraph, Section, Table
from poisscal_engine.document.formatting import percent, significant
from poisscal_engine.document.frames import (
    estimates_table,
    with_interval,
)
from poisscal_engine.document.plot import Axis, Plot, Points
from poisscal_engine.model import Fit

_LISTED = 10
_PLOTTED = 500
_CHANGES = 4
NEGLIGIBLE = 1e-9  # of a standard error: a change this small is a zero with rounding error


class Report(Procedure[Influence | None]):
    references: ClassVar = {
        "Preisser and Qaqish, 1996": "Preisser JS, Qaqish BF (1996). Deletion diagnostics for generalised "
        "estimating equations. Biometrika 83, 551–562."
    }
    refits: tuple[Refit, ...]
    decisive: list[Decisive]

    @property
    def title(self) -> str:
        return f"Influence of each {self.fit.spec.cluster_noun}"

    def compute(self) -> Influence | None:
        fit, options, left_out = self.fit, self.options, self.fit.spec.without_clusters
        influence, refits, noun = None, [], fit.spec.cluster_noun
        few_series = fit.design.timeline and fit.design.timeline.few_series  # each of which is needed
        if options.influence and len(fit.design.clusters) > 1 and not (fit.exact_fit or few_series):
            influence = self.attempt(f"The {noun}s' influence was not measured", cluster_influence, fit)
        if left_out and options.influence:
            refits.append(self.attempt(f"There is no fit with every {noun}", refit_with_all, fit, self.progress))
        asked = tuple(name for name in dict.fromkeys(options.refit_without) if name not in left_out)
        if leaving := asked or (influence.standouts[:1] if influence and not left_out else ()):
            lost = f"There is no fit without {fit.spec.cluster_name} {listed(leaving)}"
            refits.append(self.attempt(lost, refit_without, fit, leaving, self.progress))
        self.refits = self.results["refits"] = tuple(filter(None, refits))
        seeks_outliers = self.study.spec.calibration.units and not fit.spec.terms  # the overall rate is then no finding
        self.decisive = [] if seeks_outliers else decisive_clusters(fit, influence, self.refits)
        return influence

    def sections(self) -> list[Section]:
        return [self.section(_blocks(self.fit, self.result, self.refits), self.title, folded=not self.refits)]

    def notices(self) -> list[Notice]:
        return [*super().notices(), *(_decisive_notice(self.fit, one) for one in self.decisive[:2])]

    def methods(self) -> list[str]:
        noun = self.fit.spec.cluster_noun
        measured = f"Each {noun}'s influence was measured by one-step deletion (Preisser and Qaqish, 1996)."
        sentences = [measured] if self.result else []
        for refit in self.refits:
            clusters = f"{noun}{'' if len(refit.clusters) == 1 else 's'} {listed(refit.clusters)}"
            sentences.append(f"The model was also fitted {'with' if refit.chosen else 'without'} {clusters}.")
        return sentences

    def tables(self) -> dict[str, pd.DataFrame]:
        refits = {f"refit_{number}": refit.estimates for number, refit in enumerate(self.refits, 1)}
        if not self.result:
            return refits
        both = pd.concat([self.result.table, self.result.changes.add_prefix("change in ")], axis=1)
        return {"influence": both.reset_index(allow_duplicates=True), **refits}

    @staticmethod
    def aligned(key: str, stored: Any, recomputed: Any) -> tuple[Any, Any]:
        """Clusters are ranked by influence, and rounding decides the order of those that tie."""
        if not (isinstance(stored, list) and isinstance(recomputed, list) and len(stored) == len(recomputed)):
            return stored, recomputed
        if key in ("standouts", "without"):
            return sorted(map(str, stored)), sorted(map(str, recomputed))
        if key == "most_influential" and all(isinstance(row, dict) for row in stored):
            own = {row["cluster"]: row for row in recomputed}
            # A cluster that is no longer listed must have given way to one of the same influence.
            return stored, [
                own.get(str(was.get("cluster"))) or was | {"cooks_distance": now["cooks_distance"]}
                for was, now in zip(stored, recomputed, strict=True)
            ]
        return stored, recomputed


def _decisive_notice(fit: Fit, found: Decisive) -> Notice:
    who, contrast = f"{fit.spec.cluster_name} {listed(found.clusters)}", found.contrast
    noun, rate = fit.spec.cluster_noun, fit.design.measure.noun
    if contrast.between:
        what = f"ratio of ratios ({contrast.between})"
    else:
        what = f"ratio ({contrast.label})" if contrast.of else rate
    moves = f"moves the {what} from {with_interval(*found.here)} to {with_interval(*found.other)}"
    stake = "conclusion" if found.changes_conclusion else "size of the effect" if fit.spec.terms else rate
    if found.chosen:
        message = f"The {stake} depends on leaving out {who}. Keeping every {noun} {moves}. Report both fits."
        remedy = Remedy(f"Keep every {noun}", {"without_clusters": ()})
    else:
        message = (
            f"The {stake} depends on one {noun}. Leaving out {who} {moves}. Check its data; if they are right, keep "
            "them and report both fits."
        )
        remedy = Remedy(f"Leave out {who}", {"without_clusters": (*fit.spec.without_clusters, *found.clusters)})
    return Notice("decisive_cluster", message, about="answers", remedies=(remedy,), with_finding=True)


def _blocks(fit: Fit, influence: Influence | None, refits: tuple[Refit, ...]) -> list[Block]:
    """What stands out comes first. The full diagnostics are then folded beneath it."""
    blocks: list[Block] = [block for refit in refits if refit.chosen for block in _refit_blocks(fit, refit, ())]
    blocks += influence.notices if influence else ()
    standouts = influence.standouts if influence else ()
    blocks += [block for refit in refits if not refit.chosen for block in _refit_blocks(fit, refit, standouts)]
    if not influence:
        return blocks
    if not standouts and fit.coefficients["p"].notna().any():
        noun = fit.spec.cluster_noun
        rule = (
            f"No {noun} is flagged: none accounts both for over {percent(LEAST_SHARE, 0)} of a coefficient's variance "
            f"and for more than chance explains. If {noun}s are few, chance explains much, so read the plot too."
        )
        blocks.append(Paragraph(rule))
    table = _influence_table(fit, influence)
    folded = Section("influence-table", table.title, (replace(table, title=""),), folded=True)
    return [*blocks, _influence_figure(fit, influence), folded if refits else table]


def _refit_blocks(fit: Fit, refit: Refit, standouts: tuple[str, ...]) -> list[Block]:
    who = f"{fit.spec.cluster_name} {listed(refit.clusters)}"
    blocks: list[Block] = []
    if moved := refit.most_moved():
        name, before, after = moved
        blocks.append(
            Paragraph(
                f"Leaving out {who} moves {quoted(name)} from {with_interval(*before)} to {with_interval(*after)}.",
                "lead",
            )
        )
    if refit.chosen:
        message = f"Every other result here leaves out {who}. Say so, and why, when you report them."
        blocks.append(Notice("clusters_left_out", message, "note", "answers", (refit.remedy,)))
    elif refit.clusters != standouts[:1]:
        message = f"Only this table leaves out {who}; every other result keeps them."
        blocks.append(Notice("refit_only", message, "note", "answers", (refit.remedy,)))
    return [
        *blocks,
        *estimates_table(f"With and without {who}", refit.estimates, "Fit", fit.spec.level, fit.design.measure),
    ]


def _influence_table(fit: Fit, influence: Influence) -> Table:
    first, changes = influence.table.head(_LISTED), influence.first_changes(_LISTED)
    relative = np.nan_to_num(np.abs(changes) / np.where(influence.errors > 0, influence.errors, np.nan))
    changes = np.where((relative < NEGLIGIBLE) & ~np.isnan(changes), 0.0, changes)
    reach = relative.max(axis=0)
    shown = np.sort(1 + np.argsort(-reach[1:], kind="stable")[:_CHANGES]) if len(reach) > 1 else [0]
    noun = fit.spec.cluster_noun
    columns = (
        Column(fit.spec.cluster_name),
        Column("Events"),
        Column("Leverage", f"Its part of the information. The {noun}s' leverages sum to the number of coefficients."),
        Column("Cook's distance", "How far all the coefficients move together if it is left out."),
        *(Column(f"Δ {fit.design.coding.columns[j].label}", "The change if it is left out.") for j in shown),
    )
    values = zip(first.index, first["events"], first["leverage"], first["cooks_distance"], changes, strict=True)
    rows: tuple[tuple[Cell, ...], ...] = tuple(
        (label(name), Number(events, "count"), Number(leverage), Number(cook), *map(Number, own[shown]))
        for name, events, leverage, cook, own in values
    )
    ratio = fit.design.measure.ratio
    note = f"Δ is the change in a log {ratio} if the {noun} is left out, by a one-step approximation to a refit."
    if len(first) < len(influence.table) or len(shown) < len(reach) - 1:
        note += f" Export the tables as CSV for every {noun} and coefficient."
    return Table(f"The most influential {noun}s", columns, rows, (note,))


def _influence_figure(fit: Fit, influence: Influence) -> Figure:
    table = influence.table
    leverage, cook = table["leverage"].to_numpy(), table["cooks_distance"].to_numpy()
    drawn = np.arange(len(table))
    caption = f"Each point is a {fit.spec.cluster_noun}. "
    caption += "One to the right carries more information; one high up moves the estimates."
    if len(table) > 2 * _PLOTTED:
        drawn = np.union1d(drawn[:_PLOTTED], np.argpartition(-leverage, _PLOTTED)[:_PLOTTED])
        caption += f" Of the {len(table):,}, only the {_PLOTTED} highest by each measure are drawn."
    names = [*map(label, table.index[drawn])]
    leverage, cook = leverage[drawn], cook[drawn]
    hover = [
        f"{fit.spec.cluster_name} {name}: Cook's distance {significant(y, 2)}, leverage {significant(x, 2)}"
        for name, x, y in zip(names, leverage, cook, strict=True)
    ]
    tags = [name if name in (names[0], *influence.standouts) else "" for name in names]
    points = Points(leverage, cook, hover=hover, tags=tags, clusters=names if fit.spec.cluster else ())
    plot = Plot(Axis("Leverage", includes=(0,)), Axis("Cook's distance", includes=(0,)), (points,))
    return Figure("Cook's distance and leverage", plot, caption)
