"""A plain GEE with a matrix for each cluster, written from the textbook formulas, to check the engine against."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np
from scipy.linalg import sqrtm
from scipy.optimize import brentq


def dense_fit(table, x, structure, *, weights=None, kappa=0.0, lags=1, fixed=None, sas=False):
    """`table` has id, visit, y and weeks; `x` is the design matrix. `kappa=None` estimates it."""
    y, exposure = table.y.to_numpy(float), table.weeks.to_numpy(float)
    w = np.ones(len(y)) if weights is None else table[weights].to_numpy()
    rank = table.visit.rank(method="dense").to_numpy(int) - 1
    time = table.visit.to_numpy(float) if structure == "ar1-elapsed" else rank
    clusters = [rows[np.argsort(rank[rows])] for rows in table.groupby("id").indices.values()]
    j, k = np.array([pair for rows in clusters for pair in combinations(rows, 2)]).T
    lag, spent = time[k] - time[j], x.shape[1] * sas
    cells = list(combinations(range(rank.max() + 1), 2))
    kinds = {
        "exchangeable": [np.ones(len(j), bool)],
        "unstructured": [(rank[j] == a) & (rank[k] == b) for a, b in cells],
        "toeplitz": [lag == d for d in range(1, rank.max() + 1)],
        "m-dependent": [lag == d for d in range(1, lags + 1)],
    }

    def estimate(products):
        pair_weight = w[j] * w[k]
        if structure == "fixed":
            return np.array(fixed), np.array([fixed[cells.index(cell)] for cell in zip(rank[j], rank[k], strict=True)])
        if structure.startswith("ar1"):
            if sas:
                alpha = products[lag == 1].sum() / ((lag == 1).sum() - spent)
            else:
                low = 1e-6 if structure == "ar1-elapsed" else -0.99
                gradient = lambda a: np.sum(pair_weight * (products - a**lag) * lag * a ** (lag - 1))  # noqa: E731
                alpha = brentq(gradient, low, 0.9999, xtol=1e-15)
            return np.array([alpha]), alpha**lag
        masks = kinds.get(structure, [])
        alpha = np.array([(pair_weight * products)[m].sum() / (pair_weight[m].sum() - spent) for m in masks])
        return alpha, sum((a * m for a, m in zip(alpha, masks, strict=True)), np.zeros(len(j)))

    beta = np.linalg.lstsq(x, np.log((y + 0.5) / exposure))[0]
    for iteration in range(300):
        mu = exposure * np.exp(x @ beta)
        kappa_now = kappa
        if kappa is None:
            target = w.sum() * (1 - x.shape[1] / len(y))
            excess = lambda c, mu=mu, target=target: np.sum(w * (y - mu) ** 2 / (mu + c * mu**2)) - target  # noqa: E731
            kappa_now = brentq(excess, 0, 100, xtol=1e-15)
        variance = mu + kappa_now * mu**2
        e = (y - mu) / np.sqrt(variance)
        scale = np.sum(w * e**2) / (w.sum() - spent)
        whole = np.eye(len(y))
        if iteration >= 5:
            alpha, whole[j, k] = estimate(e[j] * e[k] / scale)
            whole[k, j] = whole[j, k]
        sd = np.sqrt(variance / w)
        parts = [
            SimpleNamespace(
                d=mu[rows, None] * x[rows],
                v=whole[np.ix_(rows, rows)] * np.outer(sd[rows], sd[rows]),
                residual=(y - mu)[rows],
            )
            for rows in clusters
        ]
        informations = [part.d.T @ np.linalg.solve(part.v, part.d) for part in parts]
        scores = [part.d.T @ np.linalg.solve(part.v, part.residual) for part in parts]
        bread = np.linalg.inv(sum(informations))
        step = bread @ sum(scores)
        beta = beta + step
        if iteration > 5 and np.abs(step).max() < 1e-13:
            break
    else:
        raise AssertionError("the dense fit did not converge")

    def corrected(part, power):
        """The score with residuals multiplied by a power of (I − hat matrix)."""
        complement = np.eye(len(part.v)) - part.d @ bread @ part.d.T @ np.linalg.inv(part.v)
        adjusted = np.linalg.solve(complement if power == 1 else sqrtm(complement).real, part.residual)
        return part.d.T @ np.linalg.solve(part.v, adjusted)

    def sandwich(terms):
        return bread @ sum(np.outer(term, term) for term in terms) @ bread

    bounded = [1 - np.minimum(0.75, np.diag(information @ bread)) for information in informations]
    covariance = {
        "model": scale * bread,
        "sandwich": sandwich(scores),
        "mancl-derouen": sandwich([corrected(part, 1) for part in parts]),
        "kauermann-carroll": sandwich([corrected(part, 0.5) for part in parts]),
        "fay-graubard": sandwich([u / np.sqrt(b) for u, b in zip(scores, bounded, strict=True)]),
    }
    return SimpleNamespace(
        beta=beta,
        alpha=alpha,
        scale=scale,
        kappa=kappa_now,
        mean=mu,
        bread=bread,
        scores=scores,
        informations=informations,
        covariance=covariance,
    )


def arm_and_x(table):
    """The design of 'arm + x'."""
    return np.column_stack([np.ones(len(table)), table.arm == "high", table.arm == "low", table.x]).astype(float)
