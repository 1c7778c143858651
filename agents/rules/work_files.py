"""Which files hold the work that a decision is about."""

from collections.abc import Sequence

from historian.protocols.entry import Content
from historian.protocols.text.words import all_terms, whole_terms
from historian.protocols.turns import ToolCall, Turn

MAX_FILES = 8
_READ = 20_000  # characters of an edit


def files_of(decision: Content, turn: Turn, log_name: str, made_in_turn: bool = True) -> tuple[str, ...]:
    """The edited files that speak of the decision. If none does, all that the decision's own turn edited."""
    subject = whole_terms(f"{decision.title} {decision.revised_approach}")
    edits = _edits(turn.calls, log_name)
    # A later turn is about the decision if its prompt is; the agent may also record a turn after the work.
    is_its_work = made_in_turn or len(subject & all_terms(turn.prompt[:_READ])) * 2 > len(subject)
    candidates = edits or (_edits(turn.earlier_edits, log_name) if made_in_turn else [])
    enough = min(len(subject), 1 if is_its_work and edits else 2) or 1
    related = [
        call
        for call in candidates
        if len(subject & all_terms(f"{_tail(call.path)} {call.before[:_READ]} {call.after[:_READ]}"))
        >= enough
    ]
    return tuple(dict.fromkeys(call.path for call in related or (edits if is_its_work else [])))[:MAX_FILES]


def _edits(calls: Sequence[ToolCall], log_name: str) -> list[ToolCall]:
    edits = (call for call in calls if call.kind == "edit" and call.ok and call.path)
    return [call for call in edits if not f"/{call.path}".endswith(f"/{log_name}")]


def _tail(path: str) -> str:
    """The folders above these may be the repository's own, which every file shares."""
    return " ".join(path.split("/")[-2:])
