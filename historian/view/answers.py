"""What `historian why` answers, without its judge, which would be paid for at each keystroke."""

from collections.abc import Sequence

from historian.protocols.entry import Record
from historian.search import code, ranking
from historian.storage.drafts import Draft
from historian.workspace import Workspace

_MOST_RANKED = 30


def answer(workspace: Workspace, question: str, drafts: Sequence[Draft]) -> tuple[list[Record], list[Draft]]:
    """The entries, best first, and the drafts that answer better than any of them."""
    repository, history = workspace.repository, workspace.history
    if named := history.named(question):
        return named, []
    spot = code.find_location(repository, question)
    behind = [each.record for each in code.explain(repository, history, spot)] if spot else []
    if behind and not question.isalnum():  # one word may well mean the subject, and not the folder
        return behind, []
    found = ranking.rank(repository, history, question, _MOST_RANKED, drafts)
    return [hit.record for hit in found.hits] or behind, list(found.drafts)
