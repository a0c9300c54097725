"""The estimating equations, on arrays: clusters in blocks, working correlations, the solver and the covariances."""
