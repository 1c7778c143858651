"""What the coding agent is told. Clients distrust injected commands, so the instructions state facts.

`judge` has the instructions for a model judge. Neither imports anything.
"""

FOR_THE_RECORD = (
    "Teammates read the log, so it takes your own words, with no remarks about people or private matters."
)

AGENT_INSTRUCTIONS = f"""\
Historian keeps this repository's decision log: why the code is as it is, committed along with it. The \
user relies on the log being filled through the record_decision tool, in the turn where the thing \
happens:
- a choice between approaches, libraries or designs is settled, by the user or by you;
- something built or adopted in this work is abandoned, also when the user asks to undo it or do it \
another way.
Most turns hold neither. Advice that still awaits an answer, routine edits and bug fixes stay out of the \
log, and so does any reason that nobody gave. Recording needs no permission and no mention in the reply.
A reason that the user gives in chat reaches the log only through you. {FOR_THE_RECORD}
search_decisions and get_decision tell what was decided or tried before; correct_decision and \
retire_decision apply the user's corrections."""

RECORD_TOOL = """\
Add an entry to this repository's decision log, for a developer who will later ask "why is it like \
this?" or be about to retry a dead end. Call it once the outcome is known, before ending the turn.

Record:
- A decision (ACTIVE): one approach, library or design won over a real alternative, and was made, \
accepted or implemented in this turn. It counts whoever chose: you, the user's instruction or plan, or a \
bare "yes" to your proposal. Ruling an option out counts too (REJECTED, if nothing is chosen yet).
- A backtrack (BACKTRACKED): an approach that was built or adopted in the current work is given up, \
removed or redone another way, often after the user questions it. That includes your own first attempt \
in this turn. When a new choice displaces recent work, it is a backtrack, not just a decision. Make one \
call: title is the abandoned approach, why is what went wrong, replacement is what took its place.

Do not record: recommendations or plans awaiting an answer; routine features and bug fixes, planned or \
not, where no other way was in play; debugging guesses; trial and error on the way to a passing build, \
test or lint; temporary reverts; putting back a name, label or value; git housekeeping; what to do next; \
recaps of earlier decisions. Replacing long-standing code is no backtrack, though it may be a decision. \
EXPLORING is only for a significant choice that is deliberately left open.

One entry per choice, rarely more than one a turn. Be brief and specific. Give only reasons that were \
stated or observed; with none, omit why.

The entry is committed, and teammates will read it. Word it for them instead of quoting the chat. Leave \
out secrets, remarks about people, and private matters such as staffing, health, money or unannounced \
plans. Of a private reason, give only what it requires of the software ("It must run without upkeep")."""
