"""The order of answers, drafts among them, and a judge's pick."""

import json
import threading

import pytest

from historian.mcp.tools import run_tool
from historian.protocols.proposal import Proposal
from historian.storage.mod_state import MOD_CALL
from tests.support import embeddings
from tests.support.archive import entry
from tests.support.loopback import Raw
from tests.support.mod import Mod, finding, verdict
from tests.support.scripted_anthropic import MockAnthropic, text
from tests.support.sidecar import eventually, state_dir
from tests.view.viewer import chain

MONGO = entry(
    "DB-001", "Store orders in MongoDB", why="Orders vary in shape, and the storage needs no schema."
)
POSTGRES = entry("DB-002", "Move to PostgreSQL", why="Reports need joins.")
MAIL = entry("MAIL-001", "Send receipts for orders with Postmark", why="It is quick.")


@pytest.fixture(params=["words", "meaning"])
def shop(archive, request):
    if request.param == "meaning":
        embeddings.switch_on(archive.project)
    archive.commit(*chain(MONGO, POSTGRES), MAIL, path=".decisions/1.md")
    return archive.project


def test_a_successor_comes_first_unless_the_question_is_why_not(shop, historian):
    for question in ("where do we store orders?", "MongoDB"):
        assert historian.ids("why", question)[:2] == ["DB-002", "DB-001"]
    for question in ("why not MongoDB?", "why don't we store orders in MongoDB any more?"):
        assert historian.ids("why", question)[0] == "DB-001"


def test_a_question_about_the_present_gets_what_replaced_a_dead_end(shop, archive, historian):
    redux = entry("UI-001", "Redux for client state", status="BACKTRACKED", went_wrong="Boilerplate.")
    archive.commit(*chain(redux, entry("UI-002", "Zustand")), path=".decisions/2.md")
    assert historian.ids("why", "what do we use for client state?")[0] == "UI-002"
    assert historian.ids("why", "why did we drop Redux?")[0] == "UI-001"
    assert historian.ids("why", "why not Vue") == historian.ids("why", "ZZ-9") == []


def test_when_nothing_fits_it_says_so(shop, historian):
    for question in (
        "why did we pick Kubernetes?",
        "fix the failing test",
        "what colour is the quick search button?",
    ):
        assert historian("why", question).out == "Nothing is recorded about that.\n"
    assert "No entry mentions Mailgun." in historian("why", "why not send receipts with Mailgun?").err


def test_the_verb_of_a_question_makes_no_answer(shop, archive, historian):
    archive.commit(
        entry("CI-001", "Drop Jenkins", why="We drop what nobody maintains."), path=".decisions/2.md"
    )
    for name in ("Perl", "svelte"):
        assert historian.ids("why", f"why did we drop {name}?") == []
    assert historian.ids("why", "why did we drop Jenkins?") == ["CI-001"]


def test_it_says_when_only_another_entry_has_the_name(shop, historian):
    historian("record", "Keep Kafka for logs", "--why", "It is there already.")
    said = historian("why", "is it quick to send receipts with Kafka?")
    assert said.out.startswith("MAIL-001") and "nearest entry does not mention Kafka" in said.err


def test_a_loose_match_is_said_to_be_one(archive, historian):
    embeddings.switch_on(archive.project)
    archive.commit(MONGO, MAIL, path=".decisions/1.md")
    loose = historian("why", "why are the orders of the menu items so odd?")
    assert loose.out.startswith("DB-001") and "No entry is close" in loose.err
    assert historian("why", "how do we send receipts?").err == ""


def test_a_full_answer_is_not_followed_by_entries_that_share_none_of_the_subject(archive, historian):
    embeddings.switch_on(archive.project)
    cars = entry("APP-001", "Replace the cars every year")
    archive.commit(cars, entry("APP-002", "Replace the trucks every year"), path=".decisions/1.md")
    assert historian.ids("why", "why did we replace the cars?") == ["APP-001"]


def test_a_commit_may_use_another_verb_than_the_question(project, historian):
    project.commit("Remove the shared Redis", {"a.py": ""})
    project.commit("Give Redis more memory", {"b.py": ""})
    said = historian("why", "why did we drop Redis?").err
    assert "Remove the shared Redis" in said and "more memory" not in said


def test_a_draft_answers_a_person_when_no_entry_does(shop, historian):
    draft = Proposal(title="Remove support for MySQL", why="Nobody runs it.", files=["README.md"])
    shop.workspace().ledger.drafts.add(draft, "fingerprint")
    question = "why did we drop MySQL?"
    for asked in (question, "README.md"):
        said = historian("why", asked).out
        assert (
            said.startswith("draft:1  possibly ACTIVE  Remove support for MySQL  (draft)")
            and "Nobody runs it." in said
        )
    assert "draft:1" not in historian.ids("why", question)
    first = historian("why", question, "--json", "--drafts").json[0]
    assert (first["id"], first["state"], first["reason"]) == ("draft:1", "draft", "Nobody runs it.")
    assert "draft" not in historian("why", "Postmark").out
    assert "Nobody" not in run_tool("search_decisions", {"query": question}, shop.root)[0]


def test_a_shared_verb_or_a_long_message_does_not_make_a_draft_an_answer(shop, historian):
    chatter = "It changed the default, and the model is read from a file. " + "More steps followed. " * 40
    drafts = [Proposal(title=f"Drop parser {number}", context=chatter) for number in range(10)]
    for number, draft in enumerate([*drafts, Proposal(title="Switch the default model to Luna")]):
        shop.workspace().ledger.drafts.add(draft.model_copy(update={"origin": "commit"}), str(number))
    assert "draft:" not in historian("why", "why did we drop Solaris?").out
    answer = historian("why", "how come the default model changed?")
    assert answer.out.startswith("draft:11 ")
    assert "does not mention" not in answer.err
    assert "does not mention “licence”" in historian("why", "why Luna's licence?").err


def test_a_caveat_is_about_the_first_answer(shop, historian):
    drafts = shop.workspace().ledger.drafts
    drafts.add(Proposal(title="Send receipts from Concourse", context="It retries by itself."), "a")
    drafts.add(Proposal(title="Drop support for Python 3.7"), "b")
    answer = historian("why", "why did we move sending receipts to Concourse?")
    assert answer.out.startswith("draft:1") and "mention" not in answer.err
    assert "No reason" not in answer.out.partition("Draft ")[0]
    assert "does not mention “3.9”" in historian("why", "why did we drop Python 3.9?").err
    for version in ("3.7", "3"):
        assert "mention" not in historian("why", f"why did we drop Python {version}?").err


def test_a_draft_is_found_by_what_it_quotes(shop, historian):
    quotes = ("That failed, reportlab breaks on Arabic text.",)
    draft = Proposal(status="BACKTRACKED", title="A backtrack in turn 7", quotes=quotes, origin="import")
    shop.workspace().ledger.drafts.add(draft, "fingerprint")
    for asked in ("reportlab", "why did we drop reportlab?"):
        assert historian("why", asked).out.startswith("draft:1")


def test_the_question_whether_a_revert_was_a_backtrack_is_no_answer(shop, historian):
    draft = Proposal(status="BACKTRACKED", title="Remove support for MySQL", origin="git")
    shop.workspace().ledger.drafts.add(draft, "fingerprint")
    assert "draft:1" not in historian("why", "Remove support for MySQL").out


def test_the_questions_that_a_judge_wrote_are_committed_and_searched(shop, archive, historian):
    shop.historian("init", "--client", "claude-code")
    mod, said = Mod(shop), "Keep the amounts as integers: rounding errors reached invoices."
    asked_as = ["Why is a price 1999 | and not 19.99?", said]
    mod.turn(said)
    mod.drain(
        verdict(finding("Integer amounts", "Keep the amounts as integers", area="PAY", asked_as=asked_as))
    )
    shop.historian("commit")
    clone = archive.clone().project
    assert historian.ids("why", "price 1999", cwd=clone.root)[0] == "PAY-001"
    assert clone.workspace().history.get("PAY-001").entry.asked_as == (
        asked_as[0],
    )  # the other is the user's own sentence


def picking(title):
    def answer(request):
        records = json.loads(request if isinstance(request, str) else request["messages"][0]["content"])[
            "records"
        ]
        return json.dumps({"numbers": [each["number"] for each in records if each["title"] == title]})

    return answer


@pytest.mark.slow
def test_a_judge_picks_among_the_nearest_and_why_says_so(archive, project, historian, monkeypatch):
    archive.commit(MONGO, MAIL)
    script = [lambda request: [text(picking(MAIL.title)(request))], [text('{"numbers": []}')], Raw(401, "{}")]
    with MockAnthropic(script) as api:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        project.historian("config", "judge", "anthropic")
        project.historian("config", "base-url", api.url)
        assert (
            historian.ids("why", "store orders", "--no-judge") == ["DB-001", "MAIL-001"] and not api.requests
        )
        done = historian("why", "store orders", "--json")
        assert [each["id"] for each in done.json] == [
            "MAIL-001",
            "DB-001",
        ] and "picked 1 of the 2" in done.err
        assert historian("why", "store orders").out == "Nothing is recorded about that.\n"
        failed = historian("why", "store orders")
        assert failed.out.startswith("DB-001") and "did not pick" in failed.err


def test_an_open_claude_code_picks_too(archive, project, monkeypatch):
    monkeypatch.setattr("historian.advice.answers._FETCH_SECONDS", 90)
    monkeypatch.setattr("historian.advice.answers._ANSWER_SECONDS", 90)
    archive.commit(MONGO, MAIL, path=".decisions/1.md")
    project.historian("init", "--client", "claude-code")
    mod = Mod(project)
    mod.hook("UserPromptSubmit", prompt="Hello.")
    assert "judge" not in run_tool("search_decisions", {"query": "store orders"}, project.root)[0]
    mod.pipe(watching=True)

    def watch():
        eventually((state_dir(project) / MOD_CALL).exists)
        request = mod.pipe(lane="quick")["request"]
        mod.answer(request, picking(MAIL.title)(request["complete"]["prompt"]), "quick")

    (watching := threading.Thread(target=watch)).start()
    lines = run_tool("search_decisions", {"query": "store orders"}, project.root)[0].splitlines()
    watching.join()
    assert lines[1].startswith("- MAIL-001") and "picked 1 of the 2" in lines[-1]
