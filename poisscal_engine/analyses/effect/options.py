"""The options of the effect."""

from typing import Annotated, Any, Literal

from poisscal_engine.options.declaration import Choice, Column, Needs, Number
from poisscal_engine.options.folds import Fold
from poisscal_engine.options.record import Options

Direction = Literal["auto", "lower", "higher"]

EFFECT = Fold("Compare groups", "One predictor's effect, its subgroups, a margin, and Table 1.", "effect", 5)
_DIRECTIONS = {"auto": "as the margin implies", "lower": "lower", "higher": "higher"}
_NAMED = Needs(lambda options: options.effect, "an effect")


def _maybe_measured(spec: Any) -> bool:
    return spec.answers.effect not in spec.model.categories


class EffectOptions(Options, frozen=True, kw_only=True):
    # fmt: off
    effect: Annotated[str | None, Column(EFFECT, "Effect of", "The predictor that the finding is about, such as the "
        "treatment.", among=lambda spec: spec.model.predictors, offered=lambda spec: spec.model.terms)] = None
    subgroups: Annotated[tuple[str, ...], Column(EFFECT, "Subgroups", "The effect within each level of these columns, "
        "and a test of whether it differs. A measurement is cut at its median.", needs=_NAMED)] = ()
    margin: Annotated[float | None, Number(EFFECT, "Non-inferiority margin", "The ratio that is to be ruled out: such "
        "as 1.25 if events are bad, or 0.8 if they are good.", hint="None, or a ratio such as 1.25", low=1e-6,
        needs=_NAMED)] = None
    better: Annotated[Direction, Choice(EFFECT, "Better ratios are", "Whether fewer events or more are good. A margin "
        "on the wrong side of 1 is then refused.", names=_DIRECTIONS, needs=_NAMED,
        offered=lambda spec: spec.answers.margin is not None)] = "auto"
    effect_per: Annotated[float | None, Number(EFFECT, "Ratio for each", "If the effect is a measurement: the increase "
        "that its ratio is for, such as 10 years of age.", metavar="STEP", hint="1", low=1e-12, needs=_NAMED,
        offered=_maybe_measured)] = None
    effect_at: Annotated[tuple[float, ...], Number(EFFECT, "Rates at", "If the effect is a measurement: the values at "
        "which standardised rates are given.", hint="Its quartiles", listed=True, needs=_NAMED,
        offered=_maybe_measured)] = ()
