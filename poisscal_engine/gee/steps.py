"""Step control and the stopping rule of Fisher scoring."""

import math
from collections import deque

import numpy as np

from poisscal_engine.core.arrays import Array
from poisscal_engine.core.progress import Progress
from poisscal_engine.gee.equations import Equations, State

_ROUNDING = 1e-9  # steps this small that no longer shrink are rounding error
_FASTEST = 0.02  # the least share of its error that a step is trusted to leave
_NEAR = 0.1  # within this of the solution, the information changes too little to be worth recomputing
_LONGEST_STEP = 3.0
_RUNAWAY = 50.0  # log means that have moved this far from the start are diverging
_MOST_HALVINGS = 40
_INVALID_HALVINGS = 8  # in a fit; past these it is the shrunken correlation, and not the step, that is at fault


def step_size(step: Array, gram: Array) -> float:
    """The root mean square change that a step in β makes to the log means, which no change of units alters."""
    return math.sqrt(abs(gram.dot(step).dot(step)))


class StoppingRule:
    """Judges each iteration by `size`, that of its scoring step."""

    def __init__(self, start: State, tolerance: float) -> None:
        self._start, self._gram, self._tolerance = start.beta, start.panel.gram, tolerance
        self._previous, self._invalid = 0.0, 0

    def diverged(self, state: State, size: float) -> bool:
        self._invalid = self._invalid + 1 if state.invalid else 0
        ran_away = size > _NEAR and step_size(state.beta - self._start, self._gram) > _RUNAWAY
        return ran_away or not math.isfinite(size) or self._invalid > state.correlation.patience

    def converged(self, step: Array, size: float) -> bool:
        """Whether the error left after `step`, foreseen from how fast the steps shrink, is within tolerance."""
        previous, self._previous = self._previous, size
        error = size * max(size / previous, _FASTEST) if size < previous / 2 else size
        return (error < self._tolerance or previous <= size < _ROUNDING) and step_size(step, self._gram) <= 10 * size


class StepControl:
    """Far from the solution, steps are bounded and H is recomputed. Near it, H is kept and steps are accelerated."""

    def __init__(self, equations: Equations) -> None:
        self._equations, self._gram = equations, equations.panel.gram
        self._history: deque[tuple[Array, Array]] = deque(maxlen=6)  # β and its scoring step
        self._size, self._far, self._invalid_halvings = 0.0, True, 0

    def propose(self, state: State, step: Array, size: float) -> Array:
        """The step to try, given the scoring `step` and its `size`."""
        stalled = size > self._size / 2 and len(self._history) == self._history.maxlen
        self._size, self._far = size, size > _NEAR or state.invalid is not None or stalled
        self._history.append((state.beta, step))
        return step * _LONGEST_STEP / max(size, _LONGEST_STEP) if self._far else _anderson(self._history, self._gram)

    def take(self, state: State, step: Array, bread: Array, progress: Progress) -> tuple[State, Array, Array] | None:
        """The next state, U and H⁻¹. The step is halved while it would double the next one; None if that never ends."""
        for _ in range(_MOST_HALVINGS):
            trial = self._equations.at(state.beta + step, state)
            score, information = trial.score_and_information() if self._far else (trial.score(), None)
            if math.isfinite(trial.scale) and step_size(bread.dot(score), self._gram) < 2 * self._size + _ROUNDING:
                if information is None:
                    return trial, score, bread
                self._history.clear()
                return trial, score, self._equations.bread(information)
            if state.invalid and trial.invalid:
                self._invalid_halvings += 1
                if self._invalid_halvings > min(_INVALID_HALVINGS, state.correlation.patience):
                    break
            progress("Fitting: shortening a step")
            step = step / 2
        return None


def _anderson(history: deque[tuple[Array, Array]], gram: Array) -> Array:
    """Anderson's (1965) acceleration: step from the mix of recent β whose scoring steps most nearly cancel."""
    if len(history) == 1:
        return history[0][1]
    recent = np.array(history)
    last, differences = recent[-1, 1], recent[-1] - recent[:-1]
    changes = differences[:, 1]
    weighted = changes @ gram
    products = weighted.dot(changes.T)
    products.flat[:: len(products) + 1] *= 1 + 1e-9  # recent steps are often nearly parallel
    try:
        mix = np.linalg.solve(products, weighted.dot(last))
    except np.linalg.LinAlgError:  # two steps were the same
        return last
    return last - mix.dot(differences[:, 0] + changes)
