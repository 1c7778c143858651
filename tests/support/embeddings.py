"""The real embedding model, for the tests that need it."""

from functools import cache

import pytest

from historian.search import embedding_model


@cache
def _obstacle():
    try:
        embedding_model.locate("")
    except embedding_model.NoModel:
        try:
            embedding_model.download("")
        except embedding_model.NoModel as missing:
            return str(missing)
    return ""


def switch_on(project):
    """Turns search by meaning on in a repository, or skips the test."""
    if _obstacle():
        pytest.skip(f"the embedding model is not to be had: {_obstacle()}")
    project.git("config", "historian.embedding-model", embedding_model.DEFAULT)
