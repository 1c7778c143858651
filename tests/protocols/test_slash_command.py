"""What a prompt asks of `/historian`."""

import pytest

from historian.protocols.slash_command import as_typed, prompt, request_in
from historian.protocols.transcripts.assembly import Prompt, assemble
from historian.protocols.turns import Message

MEANINGS = {
    "pause": [
        "/historian pause",
        "/historian pause please",
        "/historian please pause",
        "/historian can you pause for a bit",
        "  /HISTORIAN   Pause!",
        "\u200b/historian\u00a0pause",
        "/historian:pause",
        "/historian: pause.",
        "/historian-pause",
        "/historianpause",
        "/historian --pause",
        "/historian pause\nNow the private part",
        "/historian\npause\nNow the private part",
        "The private part\r\n/historian pause",
        "That is private. /historian pause",
        "please /historian pause",
        "- `/historian pause`",
        "/historian puase this is private",
        "/historian pase",
        "/histroian pause",
        "/historian stop",
        "/historian stop recording for a while",
        "/historian off the record, he is leaving",
        "/historian don't record this",
        "/historian resume\n/historian pause",
    ],
    "resume": [
        "/historian resume",
        " /Historian Resume, please.",
        "/historian:resume",
        "/historian unpause",
        "/historian resume recording\nNow add the queue",
    ],
    "doubtful_resume": [
        "/historian resmue",
        "/historian on",
        "/historian resume?",
        "/historian resume is what ends a pause",
        "/historian resume tomorrow",
        "`/historian resume`",
        "> /historian resume",
        "```\n/historian resume\n```",
        "The manual says:\n/historian resume",
    ],
    "why": [
        "/historian why pause the queue?",
        "/historian:why SQLite",
        "One more thing\n/historian why Redis",
    ],
    "review": ["/historian", "/historian review", "/historian:summary", "/historian reveiw"],
    "correction": [
        "/historian frobnicate",
        "/historian cause was the rate limit",
        "/historian parse errors were the reason",
        "/historian stop using Redis in DB-001",
    ],
    None: [
        "What does /historian pause do?",
        "Document `/historian resume` in the README",
        'assert run("/historian resume")',
        "/historian/cli.py fails",
        "See\n/historian.md",
        "src/historian pause",
        "/history pause",
        "historian resume",
    ],
}


@pytest.mark.parametrize(("text", "meaning"), [(t, m) for m, texts in MEANINGS.items() for t in texts])
def test_a_prompt_is_understood(text, meaning):
    assert request_in(text) == meaning


def test_an_expanded_command_means_what_was_typed():
    assert request_in(as_typed(prompt("Pause\nthe `private` part"))) == "pause"
    assert request_in(as_typed(prompt("why Redis"))) == "why"


def test_import_leaves_out_the_turn_that_paused():
    events = [
        Prompt("/historian pause\nHe is leaving.", 1),
        Message(text="Sorry he is."),
        Prompt("Go on.", 3),
    ]
    assert [(turn.prompt, turn.previous) for turn in assemble(events)] == [("Go on.", "")]
