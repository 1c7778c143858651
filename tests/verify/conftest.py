from tests.support.commands import historian, use_judge  # noqa: F401
