"""The entry claims; the diff decides."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from historian.protocols.entry import Alternative
from historian.protocols.events import Event
from historian.protocols.turns import ToolCall
from historian.storage.journal import Journal
from historian.verify.proof import take_notice
from tests.support.archive import Archive, entry

REDIS = {"sessions.py": "import redis\n\nstore = redis.Redis()\n"}
MEMCACHED = {"sessions.py": "import memcached\n\nstore = memcached.Client()\n"}


def decision(**fields):
    said = {
        "why": "Workers share them.",
        "alternatives": [Alternative(name="Memcached", reason="It forgets.")],
    }
    return entry("DB-001", "Keep sessions in Redis", **{"files": ["sessions.py"], **said, **fields})


@pytest.fixture
def archive(project):
    return Archive(project)


@pytest.fixture
def proof(historian):
    return lambda **options: historian("reconcile", "--json", **options).json[0]


def test_a_diff_that_shows_it_is_cited(archive, proof):
    commit = archive.commit(decision(), files=REDIS)
    found = proof()
    assert (found["state"], found["stale"]) == ("proven", None)
    assert [(each["kind"], each["commit"]) for each in found["evidence"]] == [("diff", commit)]
    assert "sessions.py" in found["evidence"][0]["text"]


@pytest.mark.parametrize(
    ("named", "files", "reason"),
    [
        (["sessions.py"], {"other.py": "import redis\n"}, "does not change sessions.py"),
        (["sessions.py"], {"sessions.py": "store = {}\n"}, "does not name Redis"),
        (["sessions.py"], {"sessions.py": "# Redis, one day\nstore = {}\n"}, "does not name Redis"),
        ([], {"docs/plan.md": "We keep sessions in Redis.\n"}, "does not change any code"),
    ],
)
def test_without_evidence_it_is_a_candidate_with_the_reason(archive, proof, named, files, reason):
    archive.commit(decision(files=named), files=files)
    found = proof()
    assert (found["state"], found["evidence"]) == ("candidate", [])
    assert reason in found["reason"]


@pytest.mark.parametrize(
    ("title", "before", "after", "shown"),
    [
        ("Pack carts with msgpack", "", "import msgpack", "adds `msgpack` to"),
        ("Parse rules with ast", "import ast", "import ast\nast.parse(rule)", "adds `ast` to"),
        ("Keep carts in PostgreSQL", "", "url = 'postgres://db'", "adds `postgres` to"),
        ("Have `sum_lines` do the totals", "total = 0", "total = sum_lines()", "adds `sum_lines` to"),
        ("Expire idle baskets", "", "def expire_baskets(): ...", "adds `expire_baskets` to"),
        ("Drop ujson support", "import ujson", "import json", "removes `ujson` from"),
        ("Store user data on the server", "", "user_data = server.store", None),
        ("Sign each Invoice", "Invoice()", "Invoice()\nInvoice().send()", None),
        ("Have `sum_lines` do the totals", "", "lines = sum(totals)", None),
        ("Throttle Django views with Redis", "", "import django", None),
        ("Send mail with SES", "", "SESSION = 1", None),
        ("Keep carts in Redis", "", '"""Redis, one day."""\nx = 1  # Redis', None),
    ],
)
def test_only_a_name_that_the_commit_brings_or_takes_proves_it(
    project, archive, proof, title, before, after, shown
):
    project.commit("Start", {"shop.py": f"{before}\n"})
    files = {"shop.py": f"{after}\n", "CHANGES.md": f"{title}\n"}
    commit = archive.commit(entry("SHOP-001", title, files=list(files)), files=files)
    cited = [each["text"] for each in proof()["evidence"]]
    assert cited == ([f"commit {commit[:7]} {shown} shop.py"] if shown else [])


def test_an_entry_in_plain_words_is_not_said_to_be_missing(archive, proof):
    archive.commit(entry("SHOP-001", "Round half up"), files={"shop.py": "total = int(total + 0.5)\n"})
    assert proof()["reason"].startswith("there is too little to tell")


@pytest.mark.parametrize(("line", "deviates"), [("import billing.tax", False), ("import gevent", True)])
def test_the_place_that_a_constraint_names_is_not_what_it_forbids(project, archive, proof, line, deviates):
    rule = entry(
        "PAY-001", "Charge in turn", files=["billing/"], constraints=["Do not use gevent in billing"]
    )
    archive.commit(rule, files={"billing/pay.py": "x = 1\n"})
    project.commit("More", {"billing/pay.py": f"{line}\n"})
    assert (proof()["state"] == "deviation") == deviates


def test_one_commit_is_not_blamed_for_what_several_removed(project, archive, proof):
    archive.commit(decision(files=[]), files={**REDIS, "carts.py": "from redis import Redis\n"})
    for path in ("sessions.py", "carts.py"):
        project.git("rm", "-q", path)
        project.git("commit", "-qm", "Remove")
    assert proof()["stale"] == "its code in carts.py, sessions.py was removed"


def test_a_pending_entry_is_a_candidate_and_an_open_one_is_not_checked(archive, historian):
    archive.pend(decision(), entry(status="EXPLORING"))
    assert [each["reason"] for each in historian("reconcile", "--json").json] == ["it is in no commit yet"]
    assert "still open" in historian("reconcile", "AUTH-001").err


def test_work_that_follows_the_entry_proves_it(project, archive, proof):
    archive.commit(decision())
    later = project.commit("Do it", REDIS)
    assert proof()["evidence"][0]["commit"] == later


def test_a_deviation_is_marked_asked_about_once_and_settled_in_review(project, archive, historian):
    archive.commit(decision(), files=REDIS)
    culprit = project.commit("Speed up", MEMCACHED)
    shown = historian("reconcile").out
    assert "[DEVIATION]" in shown
    assert culprit[:7] in shown
    ws = project.workspace()
    assert "historian review DB-001" in take_notice(ws.ledger, ws.history, ws.proofs)
    assert take_notice(ws.ledger, ws.history, ws.proofs) == ""
    assert "Does it still stand?" in historian("review").out
    assert "stands, despite the code" in historian("review", "DB-001", "--confirm").out
    assert "[DEVIATION]" not in historian("reconcile").out


def test_a_deviation_that_was_mended_is_not_held_against_it(project, archive, proof):
    archive.commit(decision(), files=REDIS)
    project.commit("Speed up", MEMCACHED)
    project.commit("Go back", REDIS)
    assert proof()["state"] == "proven"


def test_a_comment_about_the_loser_is_no_deviation(archive, proof):
    archive.commit(decision(), files={"sessions.py": "# Not Memcached: it forgets.\nimport redis\n"})
    assert proof()["state"] == "proven"


def test_a_shallow_clone_leaves_it_unverified_until_it_is_deepened(archive, historian, proof):
    archive.commit(decision(), files=REDIS)
    clone = archive.clone("--depth=1").project
    found = proof(at=clone)
    assert (found["state"], "shallow" in found["reason"]) == ("unverified", True)
    clone.git("fetch", "-q", "--unshallow")
    assert proof(at=clone)["state"] == "proven"


def test_a_broken_range_or_a_missing_commit_verifies_nothing(archive, historian, proof):
    archive.commit(decision(describes="a" * 40), files=REDIS)
    assert proof()["state"] == "unverified"
    assert "Nothing was verified" in historian("reconcile", "--range", "gone..HEAD", check=False).err


@pytest.mark.parametrize(
    ("title", "stale"),
    [("Drop the pool in favor of forking", True), ("Run jobs side by side", True), ("Drop the pool", False)],
)
def test_a_mined_entry_is_stale_when_only_a_remnant_is_left(project, archive, proof, title, stale):
    files = {"jobs.py": "".join(f"step_{n} = {n}\n" for n in range(20)), "api.py": "import jobs\n"}
    commit = project.commit(title, files)
    archive.commit(entry("JOB-001", title, origin="commit", describes=commit, files=list(files)))
    assert (proof()["state"], proof()["stale"]) == ("proven", None)
    project.git("rm", "-q", "jobs.py")
    project.commit("Simplify", {"api.py": "pass\n"})
    assert ("its code in jobs.py was removed" in (proof()["stale"] or "")) == stale


def test_a_range_picks_its_entries(archive, historian):
    archive.commit(entry())
    archive.commit(decision(), files=REDIS)
    assert [each["id"] for each in historian("reconcile", "--range", "HEAD~..", "--json").json] == ["DB-001"]


def test_code_that_moves_keeps_it_and_code_that_goes_makes_it_stale(project, archive, proof):
    archive.commit(decision(), files=REDIS)
    project.git("mv", "sessions.py", "store.py")
    project.git("commit", "-qm", "Move")
    assert proof()["stale"] is None
    project.git("rm", "-q", "store.py")
    project.git("commit", "-qm", "Remove")
    assert f"removed by commit {project.git('rev-parse', 'HEAD')[:7]}" in proof()["stale"]
    assert "Stale" in project.workspace().advisor.briefing("s")[0]


def test_a_library_lasts_as_long_as_a_manifest_has_it(project, archive, proof):
    def package(*names):
        return {"package.json": json.dumps({"dependencies": dict.fromkeys(names, "1")}, indent=1)}

    archive.commit(entry("API-001", "Validate with Zod", type="library"), files=package("zod"))
    assert (proof()["state"], proof()["stale"]) == ("proven", None)
    project.commit("Trim", package())
    assert proof()["stale"] == "zod is no longer a dependency"


def ran(command, output, ok=True):
    return {"type": "tool_end", "call": ToolCall(kind="shell", command=command, output=output, ok=ok)}


def reviewed(words):
    return {"type": "message", "text": words, "subagent": True}


EDIT = {"type": "tool_end", "call": ToolCall(kind="edit", path="sessions.py", after="x")}


def witness(project, events):
    journal = Journal(project.workspace().repository.state_dir)
    start = datetime.now(UTC) - timedelta(minutes=5)
    for second, fields in enumerate(events):
        journal.append(Event(session="s", time=start + timedelta(seconds=second), **fields), done=True)


@pytest.mark.parametrize(
    ("events", "kinds"),
    [
        ([EDIT, ran("pytest -q", "3 passed")], ["diff", "tests"]),
        ([ran("pytest -q", "3 passed"), EDIT], ["diff"]),
        ([ran("pytest -q", "1 failed", ok=False)], ["diff"]),
        ([ran("pytest | tail", "1 failed, 2 passed")], ["diff"]),
        ([reviewed("Sessions are correctly kept in Redis.")], ["diff", "review"]),
        ([reviewed("Sessions are not correctly kept in Redis.")], ["diff"]),
    ],
)
def test_what_the_session_saw_after_its_last_edit_is_cited(project, archive, proof, events, kinds):
    witness(project, events)
    archive.commit(decision(session="s"), files=REDIS)
    assert [each["kind"] for each in proof()["evidence"]] == kinds


@pytest.mark.parametrize(
    ("event", "state"),
    [(ran("pytest -q", "3 passed"), "candidate"), (reviewed("Totals correctly round half up."), "proven")],
)
def test_a_review_can_stand_in_for_a_name_but_passing_tests_cannot(project, archive, proof, event, state):
    witness(project, [event])
    archive.commit(entry("SHOP-001", "Round half up", session="s", files=["a.py"]), files={"a.py": "x = 1\n"})
    assert proof()["state"] == state
