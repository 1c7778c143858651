"""Splits a parametrised test between the quick tier and the slow one."""

import pytest


def first_quick(first, *others):
    """Cases for `parametrize` or a fixture's `params`, of which all but the first are slow."""
    rows = (case if isinstance(case, tuple) else (case,) for case in others)
    return [first, *(pytest.param(*row, marks=pytest.mark.slow) for row in rows)]
