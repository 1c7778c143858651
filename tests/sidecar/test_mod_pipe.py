"""The sidecar's side of the `client` judge: the queue, the limits, and what the model is shown."""

import json
import os

import pytest

from tests.support.mod import Mod, finding, verdict

PROMPT = "Queue the jobs in SQLite, not Redis: we have one machine."
SQLITE = verdict(finding("Keep jobs in SQLite", "Queue the jobs in SQLite", "we have one machine"))
UNEXPLAINED = verdict(finding("Keep jobs in SQLite", "Queue the jobs in SQLite"))
WALL = "OAuth redirects don't work on iOS, so I'm dropping OAuth and switching to magic links."
LIMITED = {"isAnswered": False, "reason": "api-error", "status": 429}


@pytest.fixture
def mod(wired):
    return Mod(wired)


def titles(project):
    return [entry["title"] for entry in project.entries()]


def test_init_turns_it_on_once_and_says_how_to_turn_it_off(project):
    code = project.root / ".claude/skills/historian-judge/hooks/register.js"
    assert (
        "`historian config judge agent` turns that off"
        in project.historian("init", "--client=claude-code").stdout
    )
    assert code.exists()
    project.historian("config", "judge", "agent")
    assert "Haiku" not in project.historian("init").stdout and not code.exists()
    assert "Haiku" in project.historian("config", "judge", "client").stdout and code.exists()


def test_a_repository_that_was_wired_earlier_changes_only_with_init(wired):
    wired.historian("config", "--unset", "judge")
    wired.historian("doctor", "--fix")
    wired.commit("Work", {"a.py": "\n"})
    assert wired.historian("config", "judge").stdout == "agent\n"
    assert not (wired.root / ".claude/skills/historian-judge").exists()
    wired.historian("init")
    assert wired.historian("config", "judge").stdout == "client\n"


def test_a_request_goes_to_one_client_and_its_answer_counts_once(wired, mod):
    mod.turn(PROMPT)
    request = mod.pipe()["request"]
    other = Mod(wired, mod.service, process=os.getppid())
    assert "request" not in other.pipe()
    for _ in range(2):
        Mod(wired).answer(request, SQLITE)  # also when the sidecar was restarted meanwhile
    assert titles(wired) == ["Keep jobs in SQLite"]
    assert json.loads(wired.historian("status", "--json").stdout)["usage"]["output_tokens"] == 100


def test_the_agent_is_left_alone_while_the_judge_reads(mod):
    assert mod.turn("Try it on the phone.", WALL) == ({}, {})
    mod.drain()
    assert mod.turn("Go on.") == ({}, {})


@pytest.mark.parametrize("cause", ["budget", "plan", "HTTP 429"])
def test_turns_wait_while_it_cannot_read_and_the_agent_stands_in(wired, mod, cause):
    wired.historian("config", "daily-budget", "0.001" if cause == "budget" else "1")
    mod.usage = {"rateLimits": [{"percentUsed": 96 if cause == "plan" else 94}]}
    mod.turn(PROMPT)
    assert ("again" in mod.drain(LIMITED)) == (cause == "HTTP 429")
    assert (
        cause in wired.historian("status").stdout and cause in wired.historian("doctor", check=False).stdout
    )
    assert "record_decision" in json.dumps(mod.turn("Try it on the phone.", WALL)[1])
    wired.historian("config", "daily-budget", "1")
    mod.usage = {}
    mod.drain(SQLITE)
    assert titles(wired) == ["Keep jobs in SQLite"] and "stands in" not in wired.historian("status").stdout


def test_three_failures_in_a_row_stop_the_calls_for_a_while(mod):
    mod.turn(PROMPT)
    for _ in range(5):
        mod.drain(LIMITED)
    assert len(mod.asked) == 3


def test_after_three_unusable_answers_the_agent_is_asked(mod):
    mod.turn("Try it on the phone.", WALL)
    mod.drain("no", '{"findings": 1}', "")
    assert len(mod.asked) == 3
    heard, _ = mod.turn("Go on.")
    assert "record_decision" in json.dumps(heard) and "unusable answer" in heard["systemMessage"]


def test_nothing_is_sent_while_paused_or_off_or_for_a_session_without_a_heartbeat(wired, mod):
    mod.turn(PROMPT)
    wired.historian("pause")
    mod.turn("The launch is on a private date, so use Redis for now.")
    mod.drain()
    wired.historian("resume")
    wired.historian("config", "judge", "agent")
    mod.drain()
    assert mod.asked == []
    wired.historian("config", "judge", "client")
    silent = Mod(wired, mod.service)
    silent.beats = False
    silent.turn("Use Kafka for the audit trail.")
    mod.turn("Now store the sessions there too.")
    mod.drain()
    assert len(mod.asked) == 2 and not any(word in "".join(mod.asked) for word in ("private", "Kafka"))


def test_a_session_whose_mod_falls_silent_is_told_to_record_once(wired, mod):
    mod.turn("hi")
    later = Mod(wired, mod.service)
    later.beats = False
    assert "record_decision" not in json.dumps(later.hook("SessionStart", source="startup"))
    assert ["record_decision" in json.dumps(later.turn("hi")) for _ in range(2)] == [True, False]


def test_the_judge_sees_the_story(wired, mod):
    menu = "".join(f"Way {name}: {'some detail. ' * 250}its catch is {name * 12}.\n" for name in "ABC")
    mod.turn("How could we cache it?", menu)
    mod.turn("Which is cheapest?", "They cost about the same.")
    mod.hook("UserPromptSubmit", prompt="go with B")
    mod.hook("SubagentStop", agent_type="Explore", last_assistant_message="Nothing else uses the cache.")
    mod.add_to_transcript(type="queue-operation", operation="enqueue", content="keep it off the disk")
    mod.add_to_transcript(type="queue-operation", operation="remove")
    mod.hook("Stop", last_assistant_message="B is in.")
    mod.drain()
    assert "BBBBBBBBBBBB" in mod.asked[1] and "BBBBBBBBBBBB" in mod.asked[2]
    assert "<subagent>Nothing else uses the cache." in mod.asked[2]
    assert "<user>keep it off the disk</user>" in mod.asked[2]


def test_a_committed_entry_is_shown_however_many_are_pending(wired, mod):
    wired.historian("record", "Keep jobs in Redis", "--why", "It is there.")
    wired.historian("commit")
    for number in range(20):
        wired.historian("record", f"Unrelated topic{number}", "--why", f"Cause{number}.")
    mod.turn(PROMPT)
    mod.drain()
    assert "Keep jobs in Redis" in mod.asked[0]


def test_only_what_follows_a_commit_is_read_again(wired, mod):
    mod.hook("UserPromptSubmit", prompt=PROMPT)
    mod.edit("jobs.py")
    assert not mod.pipe("commit", command="git log --format=commit")["wait"]
    assert mod.pipe("commit", command="git commit -am 'Add the queue'")["wait"]
    mod.drain(SQLITE)
    mod.edit("worker.py")
    mod.hook("Stop", last_assistant_message="The worker polls it.")
    mod.drain()
    before, after = (each.partition("<turn>")[2] for each in mod.asked)
    assert (
        "Add the queue" in before and "worker.py" in after and "jobs.py" not in after and PROMPT not in after
    )
    assert "Keep jobs in SQLite" in mod.asked[1]


def test_an_entry_stays_with_the_branch_that_the_user_has_left(wired, mod):
    wired.git("switch", "-qc", "queue")
    mod.hook("UserPromptSubmit", prompt=PROMPT)
    mod.edit("jobs.py")
    mod.hook("Stop", last_assistant_message="Done.")
    work = wired.commit("Add the queue", {"jobs.py": "\n"})
    wired.git("switch", "-q", "main")
    mod.drain(SQLITE)
    (stored,) = wired.workspace().ledger.pending()
    assert (stored.owner.branch, stored.entry.describes) == ("queue", work[:12])


@pytest.mark.parametrize(("tokens", "is_warm", "asked"), [(90_000, True, True), (90_000, False, False)])
def test_the_main_model_is_asked_only_if_the_budget_can_bear_it(wired, mod, tokens, is_warm, asked):
    mod.usage = {"context": {"tokens": tokens}, "promptCache": {"isWarm": is_warm}}
    mod.turn(PROMPT)
    mod.drain(UNEXPLAINED, "One file is easy to back up.")
    assert [entry["why"] for entry in wired.entries()] == ["One file is easy to back up." * asked]
    assert mod.turn("Go on.")[0] == {}


def test_the_check_in_waits_for_the_answer_and_no_reason_is_made_up(wired, mod):
    mod.turn("Try it on the phone.", "I dropped OAuth.")
    reply = mod.answer(
        mod.pipe()["request"], verdict(finding("OAuth", "I dropped OAuth", status="BACKTRACKED"))
    )
    assert mod.lines == []
    mod.answer(reply["request"], "Unknown.")
    assert "What should the log say went wrong?" in mod.lines[0]
    assert [entry["went_wrong"] for entry in wired.entries()] == [""]


@pytest.mark.parametrize(("relation", "title"), [("part", "Polling SQLite"), ("updates", "A polling loop")])
def test_abandoning_a_detail_leaves_the_decision_standing(wired, mod, relation, title):
    wired.historian("record", "Keep jobs in SQLite", "--why=One machine.", "--area=DB")
    mod.turn("It runs hot.", "I removed the polling loop.")
    link = {"relation": relation, "related": {"quote": "removed the polling loop", "text": "DB-001"}}
    mod.drain(verdict(finding(title, "removed the polling loop", status="BACKTRACKED", **link)), "Unknown.")
    statuses = {entry["title"]: entry["status"] for entry in wired.entries()}
    assert statuses == {"Keep jobs in SQLite": "ACTIVE", title: "BACKTRACKED"}


def test_the_judge_rewords_a_pick_that_the_rules_logged(wired, mod):
    mod.turn(
        "Where do jobs wait?", "**Option A: Redis**\nFast.\n\n**Option B: SQLite**\nSmall.\n\nWhich one?"
    )
    mod.drain()
    mod.turn("go with B", "The jobs are in a table now.")
    (rough,) = wired.entries()
    link = {"relation": "updates", "related": {"quote": "The jobs are in a table", "text": rough["id"]}}
    mod.drain(verdict(finding("Keep jobs in SQLite", "The jobs are in a table", **link)), "Unknown.")
    (entry,) = wired.entries()
    assert "ACTIVE, ROUGH" in mod.asked[1]
    assert (entry["title"], entry["alternatives"]) == ("Keep jobs in SQLite", rough["alternatives"])


def test_a_replacement_gets_no_price_that_nobody_named(wired, mod):
    wired.historian("record", "Keep jobs in SQLite", "--area=DB", "--rejected=Redis lists: They lose jobs.")
    mod.turn("It locks up.", "I dropped SQLite and moved to Redis lists with acknowledgements.")
    claims = {
        name: {"quote": "moved to Redis lists", "text": text}
        for name, text in [("related", "DB-001"), ("replacement", "Redis lists")]
    }
    mod.drain(
        verdict(
            finding("Jobs in SQLite", "I dropped SQLite", status="BACKTRACKED", relation="updates", **claims)
        )
    )
    assert len(wired.entries()) == 2 and "Price Accepted" not in wired.read("DECISIONS.md")


def test_it_goes_with_claude_code(wired):
    wired.historian("init", "--client=codex")
    wired.historian("uninstall", "--client=claude-code")
    assert wired.historian("config", "judge").stdout == "agent\n"


def test_open_options_and_the_summary_are_still_shown(wired, mod):
    menu = "**Option A: Redis**\nFast.\n\n**Option B: cron**\nSmall.\n\nWhich one?"
    assert "tracking these options" in mod.turn("Where do sessions live?", menu)[1]["systemMessage"]
    mod.drain()
    mod.turn(PROMPT)
    wired.historian("config", "summary-minutes", "0")
    mod.drain(SQLITE)
    assert mod.lines[0] == "Historian, not yet reviewed:" and "Keep jobs in SQLite" in "".join(mod.lines)
