"""What a turn shows about entries that are in the log already: their files, and which were only guesses."""

from historian.agents.rules.option_names import names_option
from historian.agents.rules.signals import disproved_picks
from historian.agents.rules.work_files import files_of
from historian.agents.state import Context
from historian.protocols.entry import Entry
from historian.protocols.proposal import Proposal


def learn_files(context: Context) -> None:
    """An entry with no files would go with the next commit, whatever that is about."""
    turn, made_now = context.turn, {entry.key for entry in context.recorded}
    for entry in context.log.pending():
        is_new = entry.key in made_now
        # A tool call that no hook reported has no session.
        is_ours = entry.session == turn.session or (is_new and entry.author != "user")
        # An abandoned approach's own files may be gone, and it should go with its replacement.
        lacks_files = not entry.files or (is_new and entry.status == "BACKTRACKED")
        if is_ours and lacks_files and entry.status != "EXPLORING" and not entry.describes:
            found = files_of(entry, turn, context.settings.log_path, made_in_turn=is_new)
            files = tuple(dict.fromkeys((*entry.files, *context.log.own_files(found))))
            if files != entry.files:
                context.log.save(entry.revise(entry.author, files=files))


def disproved(context: Context) -> list[str]:
    return disproved_picks(context.turn, context.earlier())


def is_guess(found: Entry | Proposal, names: list[str]) -> bool:
    """Whether it is only the pick of one of these options."""
    picked = found.status == "ACTIVE" and found.alternatives and found.author != "user"
    return bool(picked) and any(names_option(found.title, name) for name in names)


def drop_guesses(context: Context, names: list[str]) -> list[Entry]:
    """Returns those that were dropped. An entry that the user has confirmed stays."""
    ours = (e for e in context.log.pending() if e.session == context.turn.session and not e.confirmed)
    guesses = [entry for entry in ours if is_guess(entry, names)] if names else []
    for entry in guesses:
        context.log.drop(entry)
    return guesses
