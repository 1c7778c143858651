"""The commands, in the groups and the order in which `historian --help` lists them."""

GROUPS = {
    "Everyday": {
        "init": "set Historian up in this repository",
        "why": "answer a question, or explain a file, from past decisions",
        "log": "list decisions",
        "review": "confirm, correct or drop what Historian has found",
        "record": "record a decision yourself",
        "view": "browse decisions in the browser",
    },
    "One entry": {
        "show": "show an entry in full, with its history",
        "edit": "change an entry in your editor",
        "retire": "stop telling agents about an entry",
        "restore": "bring back a retired or dropped entry",
        "forget": "delete an entry wherever it can be deleted",
    },
    "Read the past": {
        "import": "read past sessions, ADR folders and older logs",
        "mine": "find decisions in old commits",
        "catch-up": "have a model read past sessions and commits",
    },
    "Check the code": {
        "check": "find dead ends that a range of commits brings back",
        "dismiss": "say that a warning was irrelevant",
        "retry": "record that a dead end is knowingly tried again",
        "reconcile": "check decisions against the code",
        "promote": "pick the few decisions that last",
    },
    "Commit and share": {
        "summary": "print the decision section of a commit or pull request",
        "commit": "commit pending entries when no code has changed",
        "export": "write an index, ADRs, JSON or a static site",
        "sync": "share decisions with a team through PostgreSQL",
    },
    "Set-up and privacy": {
        "demo": "watch the whole loop in a scratch repository",
        "status": "show what is waiting, and whether all is well",
        "config": "show or change settings",
        "pause": "take the conversation off the record",
        "resume": "go back on the record",
        "doctor": "find what is miswired, and fix it",
        "uninstall": "undo init; entries stay",
    },
    "For programs": {
        "run": "run a command with the sidecar beside it",
        "start": "start the sidecar",
        "stop": "stop the sidecar",
        "emit": "send events, as JSON Lines on standard input",
        "hook": "answer a coding agent's hook",
        "mcp": "serve the MCP tools on standard input and output",
    },
}
COMMANDS = {name: summary for group in GROUPS.values() for name, summary in group.items()}


def overview(everything: bool) -> str:
    """The everyday commands with their summaries; the others by name, unless `everything` is wanted."""
    everyday, *others = GROUPS
    lines = [
        "Git keeps what changed; Historian keeps why.",
        "",
        "usage: historian COMMAND [OPTIONS]",
        *_described(everyday),
    ]
    if everything:
        lines += (line for title in others for line in _described(title))
    else:
        lines += ["", "More:", *(f"  {title:<20}{', '.join(GROUPS[title])}" for title in others)]
    closing = "`historian --version` prints the version." if everything else "`historian --help` says more."
    return "\n".join([*lines, "", f"`historian COMMAND --help` explains one. {closing}"])


def _described(title: str) -> list[str]:
    return ["", f"{title}:", *(f"  {name:<11}{summary}" for name, summary in GROUPS[title].items())]
