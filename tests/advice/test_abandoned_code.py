"""Code that was removed for a backtrack, when it is written again."""

import json
import os

import pytest

from historian.advice import feedback
from historian.protocols.transcripts.claude_tools import tool_call
from historian.storage.told import Words
from tests.advice.acts import KEPT, POLLING, RENAMED, WEBHOOK, edit, record, shell, warning
from tests.support.archive import entry
from tests.support.mod import Mod

GIVEN_UP = {"status": "BACKTRACKED", "went_wrong": "It hit the rate limit.", "revised_approach": "Webhooks"}
POLLED = entry("JOB-001", "Asking again and again", **GIVEN_UP)


@pytest.fixture
def built(archive):
    return archive.project.commit("Wait for jobs", {"jobs.py": KEPT + POLLING})


@pytest.fixture
def abandoned(archive, built):
    return archive.commit(POLLED, files={"jobs.py": KEPT + WEBHOOK})


def test_it_is_known_in_any_file_renamed_and_in_a_fresh_clone(archive, abandoned):
    workspace = archive.clone().project.workspace()
    workspace.history.refresh()
    for text in (POLLING, RENAMED, f"class A:\n{POLLING.replace('    ', '  ')}"):
        told = warning(workspace.advisor, edit(text, path="lib/other.py"), text)
        assert f"JOB-001 (commit {abandoned[:7]})" in told and 'removed from "jobs.py"' in told


def test_what_stayed_a_fragment_or_its_removal_draws_no_warning(advisor, abandoned):
    acts = [edit(KEPT), edit(WEBHOOK), edit("\n".join(POLLING.split("\n")[2:4])), edit("", before=POLLING)]
    acts += [edit(POLLING, path="notes.md"), edit(f"{POLLING}x = 1", before=POLLING)]
    assert not any(warning(advisor(), act, str(act)) for act in acts)


def test_the_boilerplate_around_it_is_not_the_approach(archive, advisor):
    hook = "export function use(id: string) {{\n const [it, set] = useState(null);\n"
    hook += " useEffect(() => {{\n{}\n}}, [id]);\n return it;\n}}"
    load = "const res = await fetch(`/api/${id}`);\nif (res.ok) set(await res.json());"
    polling = hook.format(
        f"const timer = setInterval(async () => {{{load}}}, 2000);\nreturn () => clearInterval(timer);"
    )
    archive.project.commit("Poll", {"poll.ts": polling})
    archive.commit(POLLED, files={"poll.ts": ""})
    assert not warning(advisor(), edit(hook.format(f"(async () => {{{load}}})();"), path="user.ts"))
    assert warning(advisor(), edit(polling.replace("timer", "ticker"), path="user.ts"))


def test_code_that_only_moved_is_not_abandoned(archive, advisor, built):
    archive.commit(POLLED, files={"jobs.py": KEPT, "lib/waiting.py": RENAMED})
    assert not warning(advisor(), edit(POLLING))


def test_code_like_its_neighbours_is_the_projects_way_of_writing(archive, advisor):
    archive.project.commit("Wait", {"jobs.py": KEPT + POLLING, "tasks.py": RENAMED})
    archive.commit(POLLED, files={"jobs.py": KEPT})
    assert not warning(advisor(), edit(POLLING, path="exports.py"))


def test_what_the_commit_removed_from_other_files_is_left_out(archive, advisor, built):
    archive.project.commit("More", {"hooks.py": WEBHOOK})
    archive.commit(
        POLLED.model_copy(update={"files": ("hooks.py",)}), files={"jobs.py": KEPT, "hooks.py": ""}
    )
    assert warning(advisor(), edit(WEBHOOK)) and not warning(advisor(), edit(POLLING), "other")


@pytest.mark.parametrize("order", ["entry first", "removal first", "describes"])
def test_the_entry_may_be_in_a_neighbouring_commit(archive, advisor, built, order):
    named = POLLED.model_copy(update={"files": ("jobs.py",)})
    if order == "entry first":
        archive.commit(named)
        advisor()
    removal = archive.project.commit("Stop", {"jobs.py": KEPT})
    if order != "entry first":
        archive.commit(named.model_copy(update={"describes": removal[:12] * (order == "describes")}))
    assert warning(advisor(), edit(POLLING))


def test_going_back_to_what_the_dead_end_replaced_is_no_relapse(archive, advisor):
    archive.project.commit("Webhooks", {"jobs.py": KEPT + WEBHOOK})
    archive.project.commit("Wait for jobs", {"jobs.py": KEPT + POLLING})
    archive.commit(POLLED.model_copy(update={"files": ("jobs.py",)}))
    assert not warning(advisor(), edit(WEBHOOK))


def test_a_later_correction_keeps_the_code_and_the_commit(archive, advisor, abandoned):
    archive.commit(POLLED.revise("user", went_wrong="Too many calls."))
    told = warning(advisor(), edit(POLLING))
    assert abandoned[:7] in told and "Too many calls." in told


def test_it_counts_before_the_backtrack_is_committed(project, built):
    (project.root / "jobs.py").write_text(KEPT)
    record(project, title="Asking again", status="BACKTRACKED", why="Rate limit.", files=["jobs.py"])
    (project.root / "jobs.py").write_text(KEPT + POLLING)
    assert warning(project.workspace().advisor, edit(KEPT + POLLING, before=KEPT, path="jobs.py"))


def test_code_that_was_never_committed_is_known_from_its_session(project, advisor):
    project.commit("Start", {"jobs.py": KEPT})
    client = Mod(project)
    client.session, given = "s", {"file_path": str(project.root / "jobs.py"), "content": KEPT + POLLING}
    client.hook("PostToolUse", tool_name="Write", tool_input=given, tool_response={})
    record(project, title="Asking again", status="BACKTRACKED", why="Rate limit.", files=["jobs.py"])
    assert warning(advisor(), edit(RENAMED))
    assert not warning(advisor(), edit(KEPT), "other")


def test_it_is_found_in_the_middle_of_a_long_file(project, advisor, abandoned):
    filler = "".join(f"VALUE_{number} = {number}\n" for number in range(400))
    (project.root / "big.py").write_text(text := filler + RENAMED + filler)
    call = tool_call("Write", {"file_path": str(project.root / "big.py"), "content": text})
    assert "await_task" not in call.after and warning(advisor(), call)


@pytest.mark.parametrize("command", ["git checkout HEAD~ -- jobs.py", "git restore --source HEAD~ jobs.py"])
def test_git_can_bring_it_back(project, advisor, abandoned, command):
    watching = advisor()
    assert not warning(watching, shell("git checkout -b other"))
    project.run(*command.split())
    assert warning(watching, shell(command))


@pytest.mark.parametrize("is_committed", [True, False])
def test_looking_at_the_work_tree_does_not_write_gits_index(project, archive, advisor, built, is_committed):
    touched = {f"a{number}.py": f"A = {number}\n" for number in range(40)}
    project.commit("More", touched)
    if is_committed:
        archive.commit(POLLED, files={"jobs.py": KEPT + WEBHOOK})
    for name in touched:
        os.utime(project.root / name, (1, 1))
    before = (project.root / ".git/index").read_bytes()
    if not is_committed:
        (project.root / "jobs.py").write_text(KEPT)
        record(project, title="Asking again", status="BACKTRACKED", why="Rate limit.", files=["jobs.py"])
    watching = advisor()
    (project.root / "jobs.py").write_text(KEPT + POLLING)
    act = shell("git stash pop") if is_committed else edit(KEPT + POLLING, before=KEPT, path="jobs.py")
    assert warning(watching, act)
    assert (project.root / ".git/index").read_bytes() == before


def test_the_cache_holds_none_of_it_and_forgetting_drops_it(project, advisor, abandoned):
    assert warning(advisor(), edit(POLLING))
    assert not any(
        b"wait_for_job" in each.read_bytes() for each in project.root.glob(".git/historian/cache*")
    )
    project.workspace().writer("user").forget("JOB-001")
    assert not warning(advisor(), edit(POLLING), "other")
    assert not project.workspace().history.cache.column("SELECT 1 FROM stretches")


def test_repetitive_data_is_no_copy_of_other_data(archive, advisor):
    def table(word):
        return f"ROWS = {json.dumps({f'{word}{n}': [n, word] for n in range(300)}, indent=1)}\n"

    archive.project.commit("Table", {"rows.py": table("a")})
    archive.commit(POLLED, files={"rows.py": ""})
    assert warning(advisor(), edit(table("a")[:3000]))
    assert not warning(advisor(), edit("NAMES = {" + "'x': ['y', 'z'],\n" * 100 + "}"), "other")


def test_a_forgotten_entry_that_drew_a_warning_leaves_no_words_on_disk(project, archive, advisor):
    archive.pend(entry("JOB-001", "Use zanzibarquokka", **GIVEN_UP))
    warner, writer = advisor(), project.workspace().writer("user")
    assert all(warning(warner, shell("pip install zanzibarquokka"), session) for session in "ab")
    feedback.dismiss(writer, warner.told)
    writer.forget("JOB-001")
    files = (each for each in project.root.glob(".git/historian/*") if each.is_file())
    assert [each.name for each in files if b"zanzibarquokka" in each.read_bytes()] == []


def test_advice_that_waits_for_a_hook_is_forgotten_with_its_entry(project, archive, advisor):
    archive.pend(
        entry("JOB-001", "Use zanzibarquokka", **GIVEN_UP), entry("JOB-002", "Use celery", **GIVEN_UP)
    )
    warner = advisor()
    for package in ("zanzibarquokka", "celery"):
        warner.owed.add_words("s", Words(*warner.on_tool("s", shell(f"pip install {package}"))[:2]))
    project.workspace().writer("user").forget("JOB-001")
    files = (each for each in project.root.glob(".git/historian/*") if each.is_file())
    assert [each.name for each in files if b"zanzibarquokka" in each.read_bytes()] == []
    (left,) = warner.owed.take_words("s")
    assert "JOB-002" in left.for_agent and "JOB-002" in left.for_user
