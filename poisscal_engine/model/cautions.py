"""What the user should know about a fit that succeeded."""

import numpy as np

from poisscal_engine.core.arrays import Array, Mask
from poisscal_engine.core.notices import Notice, Remedy
from poisscal_engine.core.phrases import counted, listed, named_rows, quoted
from poisscal_engine.design.design import Design
from poisscal_engine.design.visits import spacing_notices
from poisscal_engine.gee.equations import row_rates
from poisscal_engine.gee.inference import FEWEST_CLUSTERS, Inference

_FEW = 10  # effective clusters; the simulations that support the corrections start here
_AUTOMATIC = (Remedy("Use automatic standard errors", {"se": "auto"}),)


def cautions(design: Design, inference: Inference) -> list[Notice]:
    return [*_about_risks(design, inference), *_about_errors(design, inference), *_about_correlation(design, inference)]


def cluster_effects(design: Design) -> Mask:
    """The coefficients that belong to single clusters because the cluster is a predictor; then the intercept does."""
    name = design.spec.cluster
    return np.array([name in (column.term or design.spec.predictors) for column in design.coding.columns])


def impossible(risk: Array) -> Mask:
    """Which risks are above 1. A group in which every row has the event is fitted as 1, but for rounding."""
    return risk > 1 + 1e-9


def _about_risks(design: Design, inference: Inference) -> list[Notice]:
    if not design.measure.is_risk:
        return []
    state = inference.sandwich.state
    if not len(rows := np.flatnonzero(impossible(row_rates(state.panel, state.beta)))):
        return []
    message = (
        f"The fitted risk is above 100% in {len(rows):,} of the {len(design.rows):,} rows: "
        f"{named_rows(design.table, design.rows[rows])}. A model of risk ratios has no ceiling, so it cannot be right "
        "for such rows. Its ratios still summarise the data, but do not quote those rows' own risks. A curve in a "
        "strong predictor may bring them down."
    )
    return [Notice("risks_above_one", message)]


def _about_errors(design: Design, inference: Inference) -> list[Notice]:
    clusters, columns, noun = len(design.clusters), design.coding.columns, design.spec.cluster_noun
    if inference.exact_fit:
        message = (
            "The model reproduces every count exactly, so nothing is left to estimate its errors from, and there are "
            "no intervals or p-values. Remove terms, or check the count column."
        )
        return [Notice("exact_fit", message, about="errors")]
    if not inference.has_df and clusters >= FEWEST_CLUSTERS and (inference.method != "model" or inference.uses_t):
        message = (
            f"There are {clusters} {noun}s for {len(columns)} coefficients, so the rule K − p leaves no degrees of "
            "freedom, and there are no intervals or p-values. Use the automatic rule, under which only cluster-level "
            "coefficients cost any, or remove terms."
        )
        remedy = Remedy("Use automatic degrees of freedom", {"df": "auto"})
        return [Notice("singular_sandwich", message, about="errors", remedies=(remedy,))]
    if inference.method == "model":
        right = "and the working correlation are both right" if design.spec.cluster else "is right"
        message = f"Model-based errors are right only if the variance {right}."
        if design.measure.is_risk:
            message += " A yes/no outcome does not have the Poisson variance, so they are only rough here."
        return [Notice("model_based_errors", message, about="errors", remedies=_AUTOMATIC)]
    if clusters < FEWEST_CLUSTERS:
        message = (
            f"{quoted(design.spec.cluster)} gives only {counted(clusters, 'cluster')}. Sandwich errors come from the "
            "differences between clusters, so there are no intervals or p-values. Check the cluster column: it should "
            "name the independent units, such as patients."
            if design.spec.cluster
            else f"With only {counted(clusters, 'row')} there are no intervals or p-values."
        )
        return [Notice("too_few_clusters", message, about="errors")]

    notices = []
    undefined = np.isnan(inference.coefficient_errors)
    unexplained = undefined & ~cluster_effects(design)
    if (name := design.spec.cluster) in design.spec.predictors:
        message = (
            f"{quoted(name)} is a predictor as well as the cluster, so the other predictors are compared within "
            "clusters. Nothing can measure the error of one cluster's own coefficient: there is no interval or p-value "
            f"for {quoted(name)} itself, nor for a {design.measure.noun} or prediction that depends on it."
        )
        notices.append(Notice("cluster_effects", message, "note", "errors"))
    if unexplained.any():
        lone = inference.rests_on_one_cluster() & unexplained
        cause = f"a single {noun} carries the information" if lone.any() else f"the {noun}s do not differ in it"
        message = (
            f"There is no standard error, interval or p-value for "
            f"{listed([quoted(columns[j].label) for j in np.flatnonzero(unexplained)])}: {cause}, so the sandwich is "
            "singular there. Merge the level with another, or remove the term."
        )
        notices.append(Notice("singular_sandwich", message, about="errors"))
    if inference.plain_is_enough:
        return notices
    effective = np.where(undefined, np.inf, inference.effective_clusters)
    weakest = int(effective.argmin())
    support = (
        f"{quoted(columns[weakest].label)} rests in effect on {effective[weakest]:.0f} of the {clusters:,} {noun}s"
    )
    if inference.method == "sandwich" and np.isfinite(effective[weakest]):
        message = f"Plain sandwich intervals tend to be too narrow here, and p-values too small: {support}."
        notices.append(Notice("sandwich_undercovers", message, about="errors", remedies=_AUTOMATIC))
    elif effective[weakest] < _FEW:
        allowed = "Its interval is widened to allow for that, and is still only approximate."
        if inference.prescribed_df:
            allowed = f"Its interval takes the prescribed {inference.df_limit} degrees of freedom all the same."
        message = f"{support}. {allowed}"
        notices.append(Notice("few_effective_clusters", message, "note", "errors"))
    return notices


def _about_correlation(design: Design, inference: Inference) -> list[Notice]:
    spec, state = design.spec, inference.sandwich.state
    notices = spacing_notices(design.visits, spec) if spec.needs_time and design.visits else []
    if spec.cluster and design.single_rows:
        message = (
            f"Every value of {quoted(spec.cluster)} has one row, so there is no correlation to estimate, and the fit "
            "is an ordinary regression. Check the cluster column if you expected repeated rows."
        )
        notices.append(Notice("single_row_clusters", message, about="correlation"))
    elif missing := int(np.isnan(state.correlation.parameters).sum()):
        message = f"No cluster has a pair of rows for {counted(missing, 'correlation parameter')}, shown as undefined."
        notices.append(Notice("unobserved_pairs", message, "note", "correlation"))
    if spec.variance != "poisson" and spec.kappa is None and state.kappa == 0:
        message = "The counts vary no more than Poisson counts do, so κ is estimated as 0 and the variance is Poisson."
        notices.append(Notice("kappa_zero", message, "note"))
    return notices
