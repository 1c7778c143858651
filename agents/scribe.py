"""Turns a turn, or the agent's answer, into proposals. None of them holds the user's chat."""

import re
from collections.abc import Sequence
from typing import Any

from historian.agents.rules import chat_filter
from historian.agents.rules.abandoned_part import abandoned_part
from historian.agents.rules.chat_filter import UserWords, said_in
from historian.agents.rules.option_names import chosen_side, only_option_named
from historian.agents.rules.parts import part_named
from historian.agents.rules.picks import changed_mind
from historian.agents.rules.signals import read_signals
from historian.agents.rules.subjects import revived_options
from historian.agents.rules.work_files import MAX_FILES, files_of
from historian.agents.state import Answer, Context, Inquiry
from historian.protocols.entry import Entry, Status, newest_revisions
from historian.protocols.model import shorten
from historian.protocols.proposal import MAX_TITLE, FindingKind, Nomination, Proposal

_STATUS: dict[FindingKind, Status] = {
    "decision": "ACTIVE",
    "backtrack": "BACKTRACKED",
    "exploring": "EXPLORING",
}
_MAX_REASON = 600
_MAX_ANSWER = 4_000
_DECLINES = re.compile(
    r"\W*(?:no\b|nothing|none|not\b|n/a|unknown|I (?:do not|don't|did not|didn't|can't|cannot) )"
    r"|.{0,80}\b(?:nothing to record|no reason|not abandoned|still in use)",
    re.I | re.S,
)
_GIVES_GROUNDS = re.compile(
    r"\b(?:because|since|due to|fail\w*|broke\w*|break\w*|cannot|too \w+|(?:does|did|do|could|would) not)\b"
    r"|n't\b",
    re.I,
)
_SWITCHES_TO = re.compile(
    r"\b(?:(?:switch|mov|pivot|go|going|went|fall|fell)\w*(?: back)? to|us(?:e|ing)|in favou?r of)"
    r" (.{3,80})",
    re.I,
)
_POINTS_ELSEWHERE = re.compile(r"\b(?:that|this|it|these|those)\b", re.I)
_INTERJECTION = re.compile(
    r"^(?:(?:ok|okay|got it|wait|actually|hm+|oh|(?:you're )?right|good (?:point|call)) ?[,.!:—–-] )+",
    re.I,
)


def read_turn(context: Context, judged: Sequence[Proposal] | None) -> tuple[list[Proposal], list[Proposal]]:
    """The turn's proposals and drafts, from its structured signals and from what the judge found."""
    # From a past turn, signals would only leave drafts of what the judge has read.
    proposals = [] if judged is not None and context.moment == "import" else _from_signals(context)
    if not judged:
        return proposals, []
    drafts, user = [], _user_words(context)
    for finding in (_with_source(chat_filter.from_judge(each, user), context) for each in judged):
        is_sure = finding.confidence is None or finding.confidence >= context.settings.min_confidence
        if finding.title and is_sure:
            proposals.append(finding)
        else:
            drafts.append(
                finding.model_copy(update={"title": finding.title or _untitled(finding, context.turn.id)})
            )
    return proposals, drafts


def _from_signals(context: Context) -> list[Proposal]:
    turn = context.turn
    plans = " ".join(call.after for call in turn.calls if call.kind == "plan")
    log = context.log
    picks = log.pending() if changed_mind(turn.prompt) else []
    related = newest_revisions([*(log.related(plans) if plans else []), *log.exploring(), *picks])
    signals = read_signals(turn, related, context.said_before, context.earlier)
    return [_with_source(each, context) for each in signals if not _overruled(each, context.recorded)]


def _overruled(pick: Proposal, recorded: Sequence[Entry]) -> bool:
    """Whether the agent recorded another option of the same menu. It reads a prompt better than rules do."""
    names = [pick.title, *(each.name for each in pick.alternatives)]
    chosen = {only_option_named(chosen_side(e.title), names) for e in recorded if e.status == "ACTIVE"}
    return 0 not in chosen and any(chosen)


def draft(
    nomination: Nomination, turn: str, context: Context, entry: Entry | None = None, said: str = ""
) -> Proposal:
    """A nomination as something a person can review, with no claim of a reason.

    Accepting it commits its title and context, so the user's own sentences are only among its quotes.
    """
    quotes = [shorten(quote, _MAX_REASON) for quote in (*nomination.quotes[:4], said) if quote]
    user = _user_words(context)
    # With no chat left to compare with, any quote may be the user's.
    fit = [q for q in quotes if user.texts and not user.holds(q) and chat_filter.from_chat(q, user) == q]
    titles = [quote if quote in fit else chat_filter.act(quote) for quote in quotes]
    titles = list(map(abandoned_part, titles)) if nomination.kind == "backtrack" else titles
    proposal = Proposal(
        status=_STATUS[nomination.kind],
        title=entry.title if entry else _title([*filter(None, titles)]) or _untitled(nomination, turn),
        updates=entry.key if entry else "",
        context="" if entry or not fit else f"The agent said: “{'” “'.join(fit[:2])}”",
        files=nomination.files[:MAX_FILES],
        confidence=round(min(max(nomination.score, 0), 1), 2),
        origin="import",
        turn=turn,
        quotes=tuple(quotes),
    )
    return _with_source(proposal, context)


def _user_words(context: Context) -> UserWords:
    shown = (each.text for each in context.turn.before if each.by_user)
    return UserWords([*dict.fromkeys([*context.said_before(), *shown]), *said_in(context.turn)])


def _untitled(found: Nomination | Proposal, turn: str) -> str:
    """It names the turn, since drafts of one session that share a title count as one."""
    return f"A {found.kind} in turn {turn[:12]}" if turn else f"A {found.kind}"


def _title(quotes: Sequence[str]) -> str:
    """The first quote, unless it only says "that" of something which the second one names."""
    first, second, *_ = (*(_INTERJECTION.sub("", quote) for quote in quotes), "", "")
    is_vague = _POINTS_ELSEWHERE.search(first) and "`" not in first
    title = second if is_vague and "`" in second else first
    opening = title.partition(" ")[0]
    is_word = opening.isalpha() and opening.islower()
    return shorten(title.replace(opening, opening.capitalize(), 1) if is_word else title, 120)


def read_answer(inquiry: Inquiry, answer: Answer, context: Context) -> tuple[list[Proposal], list[Proposal]]:
    """Proposals and drafts. An answer in words is logged only against the entry that the question named."""
    if answer.recorded or answer.declined or _DECLINES.match(answer.text):
        return [], []
    entry = context.log.get(inquiry.entry) if inquiry.entry else None
    nomination = inquiry.nomination
    plain_reason = answer.direct and not nomination
    # What the agent said on its way to other work was not written for the record.
    fit = chat_filter.from_answer if answer.direct else chat_filter.from_chat
    text = fit(answer.text[:_MAX_ANSWER], _user_words(context)) if answer.text else ""
    if entry and text and (plain_reason or _GIVES_GROUNDS.search(text)):
        if entry.reason and (not nomination or entry.status == "BACKTRACKED"):
            return [], []  # someone else has answered meanwhile
        return [_with_source(_answered(entry, nomination, text), context)], []
    if nomination and nomination.strong:
        return [], [draft(nomination, inquiry.turn, context, entry, answer.text if answer.direct else "")]
    return [], []


def _answered(entry: Entry, nomination: Nomination | None, text: str) -> Proposal:
    status = "BACKTRACKED" if nomination else entry.status
    fields: dict[str, Any] = {"went_wrong" if status == "BACKTRACKED" else "why": shorten(text, _MAX_REASON)}
    if nomination:
        fields["revised_approach"] = _revived_option(entry, [text, *nomination.quotes])
    title = (nomination and part_named(entry, " ".join(nomination.quotes))) or entry.title
    return Proposal(
        status=status, title=shorten(title, MAX_TITLE), updates=entry.key, origin="answer", **fields
    )


def _revived_option(entry: Entry, said: Sequence[str]) -> str:
    """The option that lost earlier, if it is what the work has now switched to."""
    targets = (target for text in said for target in _SWITCHES_TO.findall(text))
    return next((option.name for target in targets for option in revived_options(entry, target)), "")


def _with_source(proposal: Proposal, context: Context) -> Proposal:
    turn, log_name = context.turn, context.settings.log_path
    edited = () if proposal.files or proposal.status == "EXPLORING" else files_of(proposal, turn, log_name)
    place = {
        "session": context.turn.session,
        "turn": proposal.turn or context.turn.id,
        "source": context.source,
        "describes": context.describes,
        "files": proposal.files or edited,
        "timestamp": context.timestamp,
    }
    return proposal.model_copy(update=place)
