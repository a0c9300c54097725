"""Where a calibration table says less than it seems to."""

import numpy as np

from poisscal_engine.calibration.resampling import FEWEST_CLUSTERS, FEWEST_EVENTS
from poisscal_engine.calibration.sample import Sample
from poisscal_engine.calibration.table import SMALL_EXPECTED, Comparison
from poisscal_engine.notices import Notice
from poisscal_engine.phrases import counted

OBSTACLES = {
    "matched": "the model has a coefficient for each group",
    "few_clusters": f"it needs at least {FEWEST_CLUSTERS} clusters, and more clusters than coefficients",
    "few_events": f"it needs at least {FEWEST_EVENTS} predicted events",
    "one_cluster_each": "each group lies within one cluster, so chance cannot be told from error",
}
"""Why there is no test."""


def cautions(comparison: Comparison, sample: Sample) -> list[Notice]:
    groups, obstacle = comparison.groups, comparison.test.obstacle
    notices = []
    matched = groups["own_coefficient"].to_numpy()
    if matched.any():
        where = "every group" if matched.all() else f"{matched.sum()} of the {len(groups)} groups"
        forced = groups["forced"].to_numpy()[matched].all()
        cause = "forces observed to equal predicted" if forced else "is free to match the observed total"
        message = (
            f"In {where} the model {cause}, so the comparison there is uninformative. Group by a column that is not in "
            "the model, or check the predictions on a second file."
        )
        notices.append(Notice("calibration_uninformative", message, "note", "calibration"))
    if obstacle and obstacle != "matched":
        message = f"There is no overall test of calibration: {OBSTACLES[obstacle]}."
        notices.append(Notice("no_calibration_test", message, "note", "calibration"))
    if small := int(groups["small_expected"].sum()):
        message = (
            f"Fewer than {SMALL_EXPECTED} events are predicted in {counted(small, 'group')}, where residuals and "
            "intervals are rough. Use fewer groups."
        )
        notices.append(Notice("small_expected", message, about="calibration"))
    if bare := int((np.isnan(groups["ratio_low"].to_numpy()) & ~matched).sum()):
        message = (
            f"There is no interval for {counted(bare, 'group')}: too few of the {counted(sample.clusters, 'cluster')} "
            "have rows there."
        )
        notices.append(Notice("no_group_interval", message, "note", "calibration"))
    return notices
