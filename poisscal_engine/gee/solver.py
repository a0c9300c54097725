"""Fisher scoring for the estimating equations (Liang and Zeger, 1986), and its starting values."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from poisscal_engine.core.arrays import Array
from poisscal_engine.core.progress import Progress
from poisscal_engine.gee.correlation import Independence
from poisscal_engine.gee.equations import Equations, State
from poisscal_engine.gee.failures import Failure, InvalidCorrelation, NoConvergence
from poisscal_engine.gee.kernels.panel import Block, Panel
from poisscal_engine.gee.steps import StepControl, StoppingRule, step_size

TOLERANCE = 1e-11
MOST_ITERATIONS = 200
_START_TOLERANCE = 5e-3
_TRUSTED_STEP = 0.2
_DEGENERATE = 1e11
_SAMPLE_ITERATIONS = 12
_SAMPLE_STRIDE = 31
_SAMPLE_ROWS = 150  # for each coefficient


@dataclass(frozen=True, eq=False)
class Root:
    """A solution of the equations."""

    state: State
    iterations: int
    bread: Array  # H⁻¹ near the solution

    @property
    def degenerate(self) -> bool:
        """Whether some direction of β has next to no information, as when means are driven to zero."""
        root = np.linalg.cholesky(self.state.panel.gram)
        least, most = np.linalg.eigvalsh(root.T @ self.bread @ root)[[0, -1]]
        return not 0 < most < _DEGENERATE * least


def solve(equations: Equations, progress: Progress, start: Array | None = None, tolerance: float = TOLERANCE) -> Root:
    """Solve from `start`, or from a fit to a sample of rows; failing those, from the independence fit."""
    if not equations.correlation.is_valid():
        raise InvalidCorrelation(equations.correlation.parameters)
    panel, constraint_basis = equations.panel, equations.constraint_basis
    with suppress(Failure):
        if start is None and not panel.slotted and panel.rows >= _SAMPLE_STRIDE * _SAMPLE_ROWS * panel.width:
            start = _start_from_sample(equations, progress)
        if start is not None:
            return fisher_scoring(equations, start, tolerance, MOST_ITERATIONS // 4, progress)
    start = _rough_poisson(panel, constraint_basis, MOST_ITERATIONS // 2, progress).state.beta
    return fisher_scoring(equations, start, tolerance, MOST_ITERATIONS, progress)


@np.errstate(all="ignore")  # a step that overflows is shortened
def fisher_scoring(equations: Equations, beta: Array, tolerance: float, limit: int, progress: Progress) -> Root:
    """Repeat β ← β + H⁻¹U up to `limit` times, estimating the scale and the correlation anew at each β."""
    state = equations.at(beta)
    score, information = state.score_and_information()
    bread = equations.bread(information)
    control, stopping = StepControl(equations), StoppingRule(state, tolerance)
    initial = () if state.invalid else tuple(state.correlation.parameters)
    for iteration in range(1, limit + 1):
        progress(f"Fitting: iteration {iteration}")
        state.root_means.clear()  # kept, they would double the memory of the next state
        size = step_size(step := bread.dot(score), equations.panel.gram)
        if stopping.diverged(state, size):
            break
        step = control.propose(state, step, size)
        if stopping.converged(step, size):
            if (state := equations.at(state.beta + step, state)).invalid:
                break
            return Root(state, iteration, bread)
        if not (taken := control.take(state, step, bread, progress)):
            break
        state, score, bread = taken
    raise InvalidCorrelation(state.invalid.parameters, initial) if state.invalid else NoConvergence(initial)


@np.errstate(all="ignore")
def _start_from_sample(equations: Equations, progress: Progress) -> Array:
    """The Poisson regression of some rows. If that is the model, their information also gives a first step for all."""
    panel = equations.panel.thinned(_SAMPLE_STRIDE)
    sample = _rough_poisson(panel, equations.constraint_basis, _SAMPLE_ITERATIONS, progress)
    beta = sample.state.beta
    if not isinstance(equations.correlation, Independence) or equations.kappa != 0:
        return beta
    step = sample.bread.dot(equations.at(beta).score()) / _SAMPLE_STRIDE
    return beta + step if step_size(step, panel.gram) < _TRUSTED_STEP else beta


def _rough_poisson(panel: Panel, constraint_basis: Array | None, limit: int, progress: Progress) -> Root:
    """The Poisson regression, roughly, starting from one rate for all rows."""

    def totals(block: Block) -> tuple[float, float]:
        weight = block.weight
        exposure = weight if block.root_exposure is None else weight * block.root_exposure**2
        return float(np.vdot(weight, block.count)), float(exposure.sum())

    events, exposure = map(sum, zip(*panel.map(totals), strict=True))
    if not events > 0:
        raise NoConvergence
    beta = np.zeros(panel.width)
    constant = panel.blocks[0].common_part(panel.common[:1])[0, 0, 0]  # as the first column is in any basis
    beta[0] = np.log(events / exposure) / constant
    equations = Equations(panel, Independence(), constraint_basis=constraint_basis)
    return fisher_scoring(equations, beta, _START_TOLERANCE, limit, progress)
