"""Why the equations have no valid solution. These carry facts; `model.diagnosis` words them for the user."""

from poisscal_engine.core.arrays import Array


class Failure(Exception):
    """The base of the causes below."""


class Redundant(Failure):
    """A column of the design is a combination of earlier ones, those in `sources`."""

    def __init__(self, column: int, sources: list[int]) -> None:
        self.column, self.sources = column, sources


class TooLargeToCondition(Failure):
    """Columns are so nearly collinear that every one must be stored, and they are more than the limit."""


class NoConvergence(Failure):
    """The iteration did not settle. `initial` has the correlation parameters at its start, if those were valid."""

    def __init__(self, initial: tuple[float, ...] = ()) -> None:
        self.initial = initial


class InvalidCorrelation(Failure):
    """The working correlation matrix with these parameters is not positive definite. `initial` is as above."""

    def __init__(self, parameters: Array, initial: tuple[float, ...] = ()) -> None:
        self.parameters, self.initial = parameters, initial


class TooFewPairs(Failure):
    """An estimator that subtracts the number of coefficients has nothing left to divide by."""


class TooManyPairs(Failure):
    """Times on no grid need a term for each pair of rows, and there are more than the limit."""
