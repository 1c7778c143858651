"""Finds the commits whose messages hold a question's words, for when no entry answers it."""

from typing import NamedTuple

from historian.git.commits import read_commits
from historian.git.paths import FOLDER
from historian.git.repository import Repository
from historian.mining import message
from historian.protocols.commit_section import find_items
from historian.protocols.text import words
from historian.protocols.text.redaction import redact
from historian.search.questions import DECIDING, asks_of_a_change, subject_of

_COMMITS_SEARCHED = 20_000  # the newest
_MOST_MATCHES = 200
_LONGEST_MESSAGE = 20_000


class Mention(NamedTuple):
    commit: str
    time: int
    subject: str
    passage: str  # of the message's body; it may be empty


def mentions(repository: Repository, question: str, limit: int) -> list[Mention]:
    """Every telling word must be in the subject, or in the subject and one paragraph. Subjects come first.

    A question's "drop" may be a commit's "remove", so any such verb stands for another.
    """
    if not (wanted := _terms(" ".join(subject_of(question)))) or not repository.head():
        return []
    needs_verb = asks_of_a_change(question)
    ids = repository.run("rev-list", "--no-merges", f"-{_COMMITS_SEARCHED}", "HEAD", "--").stdout
    # A stem's last letter may not be the word's, as in `librari`.
    greps = (f"--grep={term[: max(len(term) - 1, 3)]}" for term in wanted)
    search = ("rev-list", "--no-walk=unsorted", "--stdin", "-i", "--fixed-strings", "--all-match", *greps)
    ranked: list[tuple[tuple[int, bool], Mention]] = []
    for commit in read_commits(
        repository, repository.git(*search, input=ids).split()[:_MOST_MATCHES], [FOLDER]
    ):
        if find_items(commit.message):  # its entries speak for it, and a forgotten one must not come back
            continue
        subject = redact(commit.subject[:_LONGEST_MESSAGE])
        prose = message.paragraphs(redact(commit.body[:_LONGEST_MESSAGE]))
        missing = wanted - _terms(subject)
        passage = next((each for each in prose if missing <= _terms(each)), "")
        is_change = not needs_verb or DECIDING.search(f"{subject} {passage}")
        if (passage or not missing) and is_change:
            passage = passage if missing else message.reason_in("", prose) or passage
            not_in_subject = len(missing) + (needs_verb and not DECIDING.search(subject))
            mention = Mention(commit.id, commit.authored, subject, passage)
            ranked.append(((not_in_subject, not passage), mention))
    return [mention for _, mention in sorted(ranked, key=lambda pair: pair[0])[:limit]]


def _terms(text: str) -> set[str]:
    """With numbers, which tell one version from another."""
    return words.all_terms(text) | set(filter(str.isdigit, words.words(text)))
