"""Turns mined commits into drafts, which wait for `review` or the judge."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from historian.agents.rules.subjects import DEFAULT_AREA, choose_area
from historian.git.commits import Commit, day_of, resolve, stream_patches
from historian.git.kinds import kind_of
from historian.git.repository import Repository
from historian.mining import message, recent
from historian.mining.miner import Score, Scores, mine
from historian.mining.signals import REVERTED, is_chore
from historian.protocols.entry import Alternative, normalise_area
from historian.protocols.model import shorten
from historian.protocols.proposal import IN_DOUBT, MAX_TITLE, Proposal
from historian.protocols.text.redaction import redact, redact_model
from historian.search.filters import Filter
from historian.search.history import History
from historian.storage.ledger import Ledger

ORIGIN = "commit"
_MOST_FILES = 8
_MOST_NAMED = 4
_LONGEST_REVERT_REASON = 600
_LONGEST_CONTEXT = 4000
_CONTAINERS = ("src", "lib", "pkg", "internal", "packages", "crates", "apps", "modules")
_UNDONE = re.compile(
    r"(?:revert(?:s|ed|ing)?\b|roll(?:ed)? ?back|back(?:ed)? out):? *[\"“']?(.+?)[\"”']?$", re.I
)
_MERGED_REVERT = re.compile(r"Merge pull request #\d+ from [^/\s]+/revert-\d+-")
_NOT_A_NAME = ("a", "an", "it", "its", "this", "that", "them", "these", "those", "one", "some")
_SPELT_AS_A_NAME = re.compile(r"[A-Z\d_(@]|\w[./:]+\w")
_REJECTED_OPTION = re.compile(
    r"\breplac\w+ (.+?) (?:with|by) |\b(?:switch|migrat)\w* (?:\S+ ){0,3}?from (.+?) to "
    r"|\b(?:instead of|rather than) (.+?)(?: (?:for|in|to|when|because|since|due|as|on)\b|[,;(]|$)"
    r"|^(?:drop|remove|deprecate) (.+?),? in favou?r of",
    re.I,
)


def draft(
    repository: Repository,
    ledger: Ledger,
    history: History,
    scores: Scores,
    hits: Iterable[Score],
    most: int,
    doubt_about: Callable[[Proposal], str] = lambda _: "",
) -> int:
    """Drafts the first `most` that are no chores, were never drafted and have no entry.

    Refresh the history first.
    """
    unseen = (
        hit
        for hit in hits
        if not (is_chore(hit.priority) or ledger.drafts.has_seen(fingerprint(hit)))
        and not has_entry(history, hit.commit)
    )
    added = 0
    while chosen := list(islice(unseen, max(most - added, 0))):
        commits = stream_patches(repository, [hit.commit for hit in chosen])
        for hit, commit in zip(chosen, list(commits), strict=True):
            proposal, is_reverted = propose(commit, hit, scores), history.is_reverted(commit.id)
            came_back = proposal.status == "BACKTRACKED" and is_reverted
            if came_back or undoes_an_entry(repository, history, commit):
                continue
            if doubt := "it was reverted" if is_reverted else doubt_about(proposal):
                proposal = proposal.model_copy(update={"quotes": (*proposal.quotes, f"{IN_DOUBT}{doubt}.")})
            added += ledger.drafts.add(proposal, fingerprint(hit), rank=hit.priority)
    return added


def draft_recent(repository: Repository, ledger: Ledger, history: History) -> None:
    """Drafts the commits that were just made, and withdraws the drafts of those that an amend replaced."""
    if not (ids := recent.made_here(repository, ledger)):
        return
    history.refresh()  # after the reflog was read, or a commit that holds an entry could seem to hold none
    scores = Scores(repository.state_dir)
    gone = repository.git("rev-list", *ids, "--not", "--all", "--").split()
    ledger.drafts.withdraw(ORIGIN, gone)
    kept = [id_ for id_ in ids if id_ not in gone]
    hits = mine(repository, scores, kept, repository.settings.mine_threshold)
    draft(repository, ledger, history, scores, hits, len(ids))
    ledger.seen.set_work_tree(repository.worktree, mined=ids[0])


def fingerprint(hit: Score) -> str:
    """Not the commit's id, so that what was dismissed stays dismissed after a rebase."""
    return f"commit:{hit.time}:{hashlib.sha256(hit.subject.encode()).hexdigest()[:16]}"


def propose(commit: Commit, hit: Score, scores: Scores) -> Proposal:
    # Redacted before anything is cut, since half a secret is no longer recognised.
    body = message.without_squashed(hit.subject, message.without_trailers(redact(commit.body[:20_000])))
    subject, prose, files = message.title_of(hit.subject), message.paragraphs(body), _main_files(commit)
    reason = message.reason_in(subject, prose)
    undone = _UNDONE.match(subject) or _UNDONE.match(message.without_prefix(subject))
    restores = undone and (_UNDONE.match(undone[1]) or _MERGED_REVERT.match(undone[1]))
    abandoned = undone[1] if undone and not restores else ""
    if abandoned and not reason:  # all that a revert's author adds is about why
        reason = shorten(" ".join(prose), _LONGEST_REVERT_REASON)
    dropped = [name for name in hit.lost_dependencies if message.mentions(subject, name)]
    says_more = any(each not in reason and each not in subject for each in prose)
    proposal = Proposal(
        status="BACKTRACKED" if abandoned else "ACTIVE",
        title=shorten(message.title_of(abandoned or subject), MAX_TITLE) or f"Commit {commit.id[:7]}",
        area=_area(abandoned or subject, files, bool(dropped)),
        context=_cut(body) if says_more else "",
        why="" if abandoned else reason,
        went_wrong=reason if abandoned else "",
        alternatives=() if abandoned else _rejected_options(subject, dropped),
        type="library" if dropped else None,
        files=files,
        tags=(message.scope_of(abandoned or subject)[:40], *(name[:60] for name in dropped[:_MOST_NAMED])),
        confidence=hit.confidence,
        origin=ORIGIN,
        describes=commit.id,
        quotes=(
            f"Committed {day_of(commit.authored)}.",
            *_removals(hit, scores),
        ),
    )
    return redact_model(proposal)


def _cut(body: str) -> str:
    head = body[:_LONGEST_CONTEXT]
    return body if head == body else f"{head.rpartition(' ')[0] or head}…"


def _area(subject: str, files: tuple[str, ...], drops_a_dependency: bool) -> str:
    """From the subject or the main folder. A long message has words of every area in it."""
    if scope := normalise_area(message.scope_of(subject)):
        return scope
    folders = (name for path in files[:1] for name in path.split("/")[:-1] if name not in _CONTAINERS)
    guess = choose_area("", subject, [])
    fallback = "DEPS" if drops_a_dependency else normalise_area(next(folders, ""))
    return (fallback if guess == DEFAULT_AREA else guess) or DEFAULT_AREA


def _rejected_options(subject: str, dropped: list[str]) -> tuple[Alternative, ...]:
    found = _REJECTED_OPTION.search(message.without_prefix(subject))
    stated = found[found.lastindex or 0].replace("`", "").strip("'\" ") if found else ""
    names = dropped[:_MOST_NAMED] or ([stated] if _is_a_name(stated) else [])
    return tuple(Alternative(name=shorten(name, 100)) for name in names)


def _is_a_name(phrase: str) -> bool:
    """A rejected option made of common words would set off warnings on unrelated prompts."""
    first, *rest = phrase.split() or [""]
    if len(rest) > 4 or first.lower() in _NOT_A_NAME or not any(map(str.isalpha, phrase)):
        return False
    return not rest or bool(_SPELT_AS_A_NAME.search(phrase))


def _main_files(commit: Commit) -> tuple[str, ...]:
    files = [f for f in commit.changes if kind_of(f.path) not in ("log", "lock") and len(f.path) < 300]
    code = [file for file in files if kind_of(file.path) in ("manifest", "source")] or files
    return tuple(file.path for file in sorted(code, key=lambda file: -file.size)[:_MOST_FILES])


def _removals(hit: Score, scores: Scores) -> Iterator[str]:
    for name in [*hit.lost_dependencies, *hit.lost_modules][:_MOST_NAMED]:
        came = scores.arrival(name, hit)
        since = f", which commit {came.commit[:7]} added on {day_of(came.time)}" if came else ""
        yield f"It removes {shorten(name, 200)}{since}."


def has_entry(history: History, commit: str) -> bool:
    """An entry that came with a commit may be about an earlier one, and then does not count."""
    carried = history.by_keys(history.keys_in([commit]))
    has_own = any(not each.entry.describes for each in carried)
    return has_own or bool(history.records(Filter(describes=[commit], limit=1)))


def undoes_an_entry(repository: Repository, history: History, commit: Commit) -> bool:
    """Such a revert is left to the git hooks, which draft it as a revision of the entry."""
    named = REVERTED.search(commit.body)
    reverted = named and resolve(repository, named[1])
    return bool(reverted and history.keys_in([reverted]))
