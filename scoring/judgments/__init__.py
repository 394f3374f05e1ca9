"""Gold from judged pairs of usages: graphs, clusters, change scores, agreement and the choice of pairs.

This package imports NumPy and SciPy, so the rest of `scoring`, which must start quickly, does not import it.
"""
