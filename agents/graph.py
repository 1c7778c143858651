"""The agent graph. Each node hands the state to one agent, and returns only what changed.

Every run has a thread of its own, so an open question holds up nothing else.
"""

import hashlib
from collections.abc import Callable
from typing import Any, Literal, Protocol

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import interrupt

from historian.agents import backtrack_detector, curator, interviewer, reviewer, scout, scribe, upkeep
from historian.agents.ports import JudgeUnavailable
from historian.agents.rules.subjects import is_inferred, own_reason, same_decision
from historian.agents.state import Answer, Context, Finding, Inquiry, State
from historian.protocols.entry import Entry, newest_revisions
from historian.protocols.errors import HistorianError
from historian.protocols.proposal import Nomination, Proposal
from historian.protocols.text.words import subject_terms

Graph = CompiledStateGraph[State, Context, State, State]


def build_graph(checkpointer: BaseCheckpointSaver[Any] | None = None) -> Graph:
    graph = StateGraph(State, context_schema=Context)
    graph.add_node("scout", nominate)
    graph.add_node("backtrack_detector", detect_backtrack)
    graph.add_node("judge", judge)
    graph.add_node("scribe", write)
    graph.add_node("curator", curate)
    graph.add_node("reviewer", review)
    graph.add_node("interviewer", interview)

    graph.add_conditional_edges(START, _first)
    graph.add_edge("scout", "backtrack_detector")
    graph.add_conditional_edges("backtrack_detector", _after_rules)
    graph.add_edge("judge", "scribe")
    graph.add_edge("scribe", "curator")
    graph.add_conditional_edges("curator", _after_curator)
    graph.add_conditional_edges("reviewer", _after_review)
    graph.add_edge("interviewer", "scribe")
    return graph.compile(checkpointer=checkpointer)


def _first(state: State, runtime: Runtime[Context]) -> Literal["scout", "curator", "reviewer"]:
    """A deliberate record needs only placing, and the check-in before a commit only the reviewer."""
    return "curator" if runtime.context.record else "reviewer" if runtime.context.committing else "scout"


def _after_rules(state: State, runtime: Runtime[Context]) -> Literal["judge", "scribe"]:
    return "judge" if runtime.context.judge and not scout.is_empty(runtime.context.turn) else "scribe"


def _after_curator(state: State, runtime: Runtime[Context]) -> Literal["reviewer", "interviewer", "__end__"]:
    return "reviewer" if runtime.context.chat else _after_review(state)


def _after_review(state: State) -> Literal["interviewer", "__end__"]:
    return "interviewer" if state.get("inquiry") else "__end__"


class Node(Protocol):
    def __call__(self, state: State, *, runtime: Runtime[Context]) -> State: ...


def _locked(work: Callable[[State, Context], State]) -> Node:
    def node(state: State, runtime: Runtime[Context]) -> State:
        with runtime.context.lock:
            return work(state, runtime.context)

    return node


def nominate(state: State, runtime: Runtime[Context]) -> State:
    return {"nomination": scout.nominate(runtime.context.turn)}


def detect_backtrack(state: State, runtime: Runtime[Context]) -> State:
    return {"nomination": backtrack_detector.detect(runtime.context.turn) or state["nomination"]}


def judge(state: State, runtime: Runtime[Context]) -> State:
    """The model takes seconds, so the lock is not held while it answers."""
    context, turn = runtime.context, runtime.context.turn
    assert context.judge
    with context.lock:
        known, areas = context.log.open_to(turn), context.log.areas()
    try:
        return {"judged": context.judge.read(turn, known, areas)}
    except JudgeUnavailable as error:
        return {"unjudged": str(error)}  # the nomination stands, as it would with the `agent` judge


@_locked
def write(state: State, context: Context) -> State:
    if (answer := state.get("answer")) and (inquiry := state.get("inquiry")):
        proposals, drafts = scribe.read_answer(inquiry, answer, context)
        return {"proposals": proposals, "drafts": drafts, "nomination": None}
    nomination, judged = state["nomination"], state.get("judged")
    proposals, drafts = scribe.read_turn(context, judged)
    if nomination and (judged is not None or _accounted_for(nomination, [*proposals, *context.recorded])):
        nomination = None
    return {"proposals": proposals, "drafts": drafts, "nomination": nomination, "judged": None}


def _accounted_for(nomination: Nomination, written: list[Proposal | Entry]) -> bool:
    if nomination.kind == "backtrack":
        return any(
            each.status == "BACKTRACKED" or (isinstance(each, Entry) and each.replaces) for each in written
        )
    return any(each.status != "EXPLORING" or nomination.kind == "exploring" for each in written)


@_locked
def curate(state: State, context: Context) -> State:
    if context.record:
        return {"outcome": curator.curate(context.record, context.log)}
    nomination = state.get("nomination")
    importing = context.moment == "import"
    findings, written = [], []
    for proposal in state["drafts"]:
        context.log.save_draft(proposal, _fingerprint(proposal))
    guesses = upkeep.disproved(context)
    for proposal in state["proposals"]:
        if importing and upkeep.is_guess(proposal, guesses):
            continue
        # From a past session, only what a judge found becomes an entry. The rest are drafts.
        action, entry = (
            _draft(proposal, context)
            if importing and proposal.origin != "judge"
            else _place(proposal, context)
        )
        written += [entry] if entry and action != "unchanged" else []
        findings.append(
            _finding(proposal, action, interrupts=proposal.kind == "backtrack" and not proposal.reason)
        )
    if importing and nomination:
        proposal = scribe.draft(nomination, context.turn.id, context)
        findings.append(_finding(proposal, _draft(proposal, context)[0], interrupts=nomination.strong))
    if not importing:
        dropped = upkeep.drop_guesses(context, guesses)
        written = [entry for entry in written if all(entry.key != each.key for each in dropped)]
        if context.chat and dropped:
            reviewer.tell_dropped(context.chat, dropped)
        upkeep.learn_files(context)
    asks = context.asks and not importing and not state.get("answer")
    inquiry = _inquiry(nomination, written, context) if asks else None
    return {"findings": findings, "written": [entry.id for entry in written], "inquiry": inquiry}


def _place(proposal: Proposal, context: Context) -> tuple[str, Entry | None]:
    fingerprint = _fingerprint(proposal)
    if is_inferred(proposal) and context.log.has_seen(fingerprint) and not _explains(proposal, context):
        return "unchanged", None
    try:
        outcome = curator.curate(proposal, context.log)
    except HistorianError:  # it names an entry that is not there; a person can still place it
        return _draft(proposal.model_copy(update={"updates": "", "supersedes": ""}), context)
    context.log.mark_seen(fingerprint)
    return outcome.action, outcome.entry


def _explains(proposal: Proposal, context: Context) -> bool:
    """Whether a judge gives a reason that the log lacks, under a title that it has seen before."""
    if proposal.origin != "judge" or not proposal.reason:
        return False
    related = context.log.related(proposal.title)
    if entry := same_decision(proposal, related):
        return entry.status == proposal.status and not own_reason(entry)
    return any(entry.title == proposal.title for entry in related)  # with none, the user has dropped it


def _draft(proposal: Proposal, context: Context) -> tuple[str, None]:
    said = subject_terms(" ".join([proposal.title, *proposal.quotes]))
    fingerprint = _fingerprint(proposal)
    known = [e for e in context.log.related(proposal.title) if e.session and e.session == proposal.session]
    if proposal.status == "BACKTRACKED":  # an entry that only chose the approach does not cover this
        known = [e for e in known if e.status == "BACKTRACKED" or e.replaces]
    logged = any(len(subject_terms(e.title) & said) * 2 >= len(subject_terms(e.title)) for e in known)
    if logged or proposal.status == "EXPLORING" or context.log.has_seen(fingerprint):
        return "unchanged", None
    context.log.save_draft(proposal, fingerprint)
    return "draft", None


def _fingerprint(proposal: Proposal) -> str:
    return hashlib.sha256(f"{proposal.session} {proposal.status} {proposal.title}".encode()).hexdigest()


def _finding(proposal: Proposal, action: str, interrupts: bool) -> Finding:
    return Finding(
        kind=proposal.kind, interrupts=interrupts, title=proposal.title, quotes=proposal.quotes, state=action
    )


def _inquiry(nomination: Nomination | None, written: list[Entry], context: Context) -> Inquiry | None:
    """The one thing most worth asking about this turn."""
    recorded = [
        entry
        for entry in context.recorded
        # The rules have logged this turn's picks before the judge read it, and have not asked.
        if entry.status == "BACKTRACKED" or (context.judge and entry.turn == context.turn.id)
        if entry.author != "user"
    ]
    # A judge may have given the reason that the same turn's pick lacked.
    latest = newest_revisions([*written, *recorded])
    unexplained = [e for e in latest if not e.reason and e.status != "EXPLORING"]
    inquiries = [interviewer.about_reason(entry, context.turn.id) for entry in unexplained]
    if nomination and nomination.kind != "exploring":
        related = context.log.related(" ".join(nomination.quotes))
        inquiries.append(interviewer.about_nomination(nomination, related, context.turn.id))
    return max(inquiries, key=lambda inquiry: inquiry.urgent, default=None)


@_locked
def review(state: State, context: Context) -> State:
    inquiry = state.get("inquiry")
    assert context.chat
    if context.committing:
        return {"confirm": reviewer.before_commit(context.chat, context.committing)}
    if context.moment == "turn" and not (inquiry and inquiry.urgent and context.may_prolong):
        pending = context.log.pending()
        touched = {*state["written"], *(entry.id for entry in context.recorded)}
        reviewer.check_in(context.chat, [e for e in pending if e.id in touched], pending, context.settings)
    return {}


def interview(state: State) -> State:
    """Waits, across restarts. It reruns from the top when resumed, so it must do nothing else."""
    assert state["inquiry"]
    return {"answer": Answer.model_validate(interrupt(state["inquiry"].text))}
