"""How much a text is like any day's request to a coding agent.

Any decision about tests is somewhat like "fix the test". That much likeness says nothing, so it is taken off.
"""

from functools import cache
from typing import TYPE_CHECKING

from historian.search.embedding_model import Embedder

if TYPE_CHECKING:
    from historian.search.embedding_model import Vector

_CHORES = (
    "fix this bug",
    "make the tests pass",
    "write a test for this function",
    "run the tests and show the output",
    "rename this variable",
    "refactor this function to be shorter",
    "add a comment explaining this code",
    "correct the spelling",
    "format the code",
    "tidy up unused code",
    "explain this code",
    "what does this line mean",
    "how do I write this in the shell",
    "commit the changes",
    "open a pull request",
    "rebase the git branch",
    "show the git diff",
    "revert the edit",
    "it crashes with an exception, take a look",
    "add some debug logging",
    "update the docs",
    "release a new version",
    "upgrade the dependencies",
    "change the font size and margin",
    "reword this text",
    "yes, continue",
    "thank you",
    "fix the compiler type errors",
    "handle the empty case",
    "write a small script",
    "fix the indentation and whitespace",
    "open this file and summarise it",
)


@cache
def mean(model: Embedder) -> "Vector":
    first, *others = map(model.embed, _CHORES)
    return (sum(others, first) / len(_CHORES)).astype(first.dtype)
