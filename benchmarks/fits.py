"""The fit, from a DataFrame to the default standard errors, beside other packages."""

import tempfile
from pathlib import Path

import numpy as np

import poisscal_engine as pc
from benchmarks.panels import best_time, model, seconds, simulate
from benchmarks.peers import Timing, time_peer

STRUCTURES = ("independence", "exchangeable", "ar1", "unstructured")
GEE = ("geepack", "gee", "statsmodels")
PEERS = (*GEE, "pyfixest")
CASES = [  # rows, cluster size, structure, and the peers, the likely quickest first
    *((rows, 5, structure, GEE) for rows in (100_000, 1_000_000) for structure in STRUCTURES),
    *((100_000, size, structure, ("statsmodels",)) for size in (200, 2000) for structure in STRUCTURES[1:3]),
    (1_000_000, 5, "independence", ("pyfixest",)),
    *((250, 5, structure, ("geepack",)) for structure in STRUCTURES),
]
_LONGEST = 300  # seconds


def compare(rows: int, size: int, structure: str, peers: tuple[str, ...]) -> str:
    """A peer is stopped once it has taken longer than an earlier one."""
    kept = 1.0 if structure == "unstructured" else 0.9  # geepack's unstructured crashes on a skipped visit
    table = simulate(rows, size, seed=2, kept=kept)
    choices = model(table, structure)
    ours = best_time(lambda: pc.fit(table, **choices).coefficients, most=500)
    estimate, se = pc.fit(table, **choices).coefficients.loc[1, ["estimate", "se"]]
    timings: dict[str, Timing | None] = {}
    quickest = _LONGEST
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(csv := Path(folder, "panel.csv"), index=False)
        for peer in peers:
            timing = timings[peer] = time_peer(peer, csv, structure, quickest)
            if timing:
                assert not abs(timing.slope - estimate) > 3 * se, f"{peer} fitted another model"
                quickest = min(quickest, timing.seconds)

    def cell(peer: str) -> str:
        if peer not in timings:
            return ""
        timing = timings[peer]
        return f"{'>' if np.isnan(timing.slope) else ''}{seconds(timing.seconds)}" if timing else "fails"

    ratio = f"**{quickest / ours:.{0 if quickest > 10 * ours else 1}f}×**" if any(timings.values()) else "none"
    return f"| {rows:,} | {size:,} | {structure} | {seconds(ours)} | {' | '.join(map(cell, PEERS))} | {ratio} |"


def main() -> None:
    print(f"| Rows | Cluster size | Structure | PoissCal | {' | '.join(PEERS)} | Fastest peer ÷ PoissCal |")
    print("|---" * (5 + len(PEERS)) + "|")
    for case in CASES:
        print(compare(*case), flush=True)


if __name__ == "__main__":
    main()
