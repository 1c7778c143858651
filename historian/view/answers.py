"""What `historian why` answers, without its judge, which would be paid for at each keystroke."""

from collections.abc import Sequence
from typing import NamedTuple

from historian.protocols.commit_section import COMMIT_ID
from historian.protocols.entry import Record
from historian.search import code, ranking
from historian.storage.drafts import Draft
from historian.workspace import Workspace

_MOST_RANKED = 30


class Answers(NamedTuple):
    records: list[Record]  # best first
    drafts: Sequence[Draft] = ()  # that answer better than any entry
    caveat: str = ""


def answer(workspace: Workspace, question: str, drafts: Sequence[Draft]) -> Answers:
    repository, history = workspace.repository, workspace.history
    if named := history.named(question):
        return Answers(named)
    if COMMIT_ID.fullmatch(commit := question.lower()):
        return Answers([], [each for each in drafts if each.proposal.describes.startswith(commit)])
    spot = code.find_location(repository, question)
    behind = [each.record for each in code.explain(repository, history, spot)] if spot else []
    if behind and not question.isalnum():  # one word may well mean the subject, and not the folder
        return Answers(behind)
    found = ranking.rank(repository, history, question, _MOST_RANKED, drafts)
    return Answers([hit.record for hit in found.hits] or behind, found.drafts, found.caveat)
