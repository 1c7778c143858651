"""The `codex` judge. The slow tests run the real Codex against a scripted endpoint."""

import json
import os
import select
import shlex
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from historian.agents.grounding import Verdict
from historian.agents.ports import JudgeUnavailable
from historian.agents.prompts import JUDGE_INSTRUCTIONS
from historian.cli import init
from historian.judges import model_judge, usage
from historian.judges.provider import Provider
from historian.judges.reading import schema_of
from historian.protocols.settings import Settings
from historian.sidecar.control import ping
from tests.judges.test_model_judge import ANSWER, TURN
from tests.support.agents import Codex
from tests.support.claude import installed_tool
from tests.support.loopback import Loopback, Raw
from tests.support.scripted_anthropic import text

slow = pytest.mark.slow
LOGIN = "dummy-login"


class Responses(Loopback):
    """Gives every request the same reply."""

    def __init__(self, reply):
        super().__init__()
        self.reply, self.requests = reply, []

    def respond(self, path, body):
        self.requests.append(body)
        return self.reply


def answer(words=ANSWER):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": words}]}
    counts = {"input_tokens": 9100, "input_tokens_details": {"cached_tokens": 2000}, "output_tokens": 200}
    events = [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "one", "usage": counts | {"total_tokens": 9300}}},
    ]
    return Raw(200, "".join(f"data: {json.dumps(event)}\n\n" for event in events), "text/event-stream")


def said(request):
    return [part["text"] for item in request["input"] for part in item["content"]]


def real_codex(*flags, before=""):
    """A script that runs the real Codex, and adds `flags` to `codex exec`."""
    program = shlex.quote(installed_tool("codex"))
    return f'{before}\n[ "$1" = exec ] && set -- "$@" {shlex.join(flags)}\nexec {program} "$@"'


def spent(project):
    return usage.today(project.workspace().ledger.db)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a shell script first on the PATH as `codex`."""

    def install(script):
        program = tmp_path / "bin/codex"
        program.parent.mkdir(exist_ok=True)
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")

    return install


@pytest.fixture
def judge(project, monkeypatch):
    def judge(**settings):
        for name, value in {"judge": "codex", **settings}.items():
            monkeypatch.setenv(f"HISTORIAN_{name.upper()}", value)
        return model_judge.make_judge(project.workspace().repository)

    return judge


@pytest.fixture
def codex_home(install, private_home, monkeypatch):
    """The real Codex, with a dummy login. A request for another host ends at a proxy, and fails the test."""
    install(real_codex())
    home = private_home / ".codex"
    home.mkdir()
    (home / "auth.json").write_text(json.dumps({"OPENAI_API_KEY": LOGIN}))
    for name in list(os.environ):
        if name.startswith("CODEX_") or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield home
        assert not select.select([proxy], [], [], 0)[0], "Codex tried to reach another host"


@slow
@pytest.mark.parametrize("model", ["", "gpt-5.5", "unlisted"])
def test_a_turn_is_read_with_the_usual_request_and_no_tools(project, codex_home, judge, model):
    turn = TURN.model_copy(update={"previous": "DB_PASSWORD=hunter22"})
    with Responses(answer()) as api:
        (found,) = judge(base_url=api.url, model=model).read(turn, [], [])
    assert (found.why, found.origin) == ("There is one machine.", "judge")
    (request,) = api.requests
    *instructions, prompt = said(request)
    assert (instructions or [request["instructions"]]) == [JUDGE_INSTRUCTIONS.strip()]
    assert TURN.prompt in prompt and "hunter22" not in prompt
    assert request["model"] == (model or "gpt-6-luna")
    assert not request.get("tools") and {item["type"] for item in request["input"]} == {"message"}
    assert request["text"]["format"]["strict"] and request["text"]["format"]["schema"] == schema_of(Verdict)
    assert spent(project) == (1, 9100, 200, pytest.approx(0.0415 if model else 0.00083))


@slow
def test_nothing_of_the_users_setup_runs_and_nothing_is_left(
    project, codex_home, judge, install, tmp_path, monkeypatch
):
    agent, ran = Codex(project), tmp_path / "ran"
    agent.env |= {name: value for name, value in os.environ.items() if name.endswith("_PROXY")}
    ran.mkdir()
    project.historian("init", "--client=codex")
    project.write("AGENTS.md", "The project's own rules.")
    hook = [{"hooks": [{"type": "command", "command": f"touch {ran}/hook"}]}]
    (codex_home / "hooks.json").write_text(json.dumps({"hooks": {"SessionStart": hook, "Stop": hook}}))
    with agent.model([[text("Done.")]]):
        with (codex_home / "config.toml").open("a") as config:
            config.write(f'[mcp_servers.mine]\ncommand = "touch"\nargs = ["{ran}/server"]\n')
        agent.headless("An ordinary run uses all of it.")
    assert {each.name for each in ran.iterdir()} == {"hook", "server"}
    assert "own rules" in agent.heard()[0] and "Historian keeps" in agent.heard()[0]
    project.wait_until_idle()
    state_dir = project.workspace().repository.state_dir
    project.end_sidecar(state_dir)
    for each in ran.iterdir():
        each.unlink()
    rollouts = list(codex_home.rglob("rollout-*"))

    install(real_codex("--dangerously-bypass-hook-trust", before=f"pwd >> {tmp_path}/folders"))
    monkeypatch.chdir(project.root)
    monkeypatch.setattr(tempfile, "tempdir", str(project.root))
    with Responses(answer()) as api:
        assert judge(base_url=api.url).read(TURN, [], [])
    assert not list(ran.iterdir()) and not ping(state_dir)
    assert len(said(api.requests[0])) == 2 and "own rules" not in str(api.requests)
    (folder,) = {Path(line) for line in (tmp_path / "folders").read_text().splitlines()}
    assert not folder.exists() and not any((each / ".git").exists() for each in folder.parents)
    assert rollouts and list(codex_home.rglob("rollout-*")) == rollouts
    files = [each for each in codex_home.parent.rglob("*") if each.is_file()]
    assert not [each for each in files if TURN.prompt.encode() in each.read_bytes()]


@slow
def test_the_global_agents_md_is_sent_as_the_menu_says(codex_home, judge):
    (codex_home / "AGENTS.md").write_text("The user's own rules.")
    with Responses(answer()) as api:
        judge(base_url=api.url).read(TURN, [], [])
    assert "own rules" in str(api.requests)


@slow
def test_by_default_codex_signs_in_and_asks_for_the_standard_tier(codex_home, judge, install):
    with Responses(answer()) as api:
        install(real_codex(f"--config=openai_base_url={api.url}"))
        assert judge().read(TURN, [], [])
    assert api.headers[0]["authorization"] == f"Bearer {LOGIN}"
    assert not api.requests[0].get("service_tier") and len(said(api.requests[0])) == 2


@slow
@pytest.mark.parametrize("key", ["", "historians-own"])
def test_another_server_never_gets_codexs_login(codex_home, judge, monkeypatch, key):
    monkeypatch.setenv("CODEX_API_KEY", LOGIN)
    monkeypatch.setenv("OPENAI_API_KEY", LOGIN)
    with Responses(answer()) as api:
        judge(base_url=api.url, api_key=key).read(TURN, [], [])
    assert LOGIN not in str(api.headers)
    assert api.headers[0].get("authorization") == (f"Bearer {key}" if key else None)


@slow
@pytest.mark.parametrize(
    ("reply", "cause", "billed"),
    [
        (Raw(429), r"limiting the rate of requests \(HTTP 429\)", False),
        (Raw(429, '{"error": {"type": "usage_limit_reached"}}'), "plan's usage limit", False),
        (Raw(401), "codex login status", False),
        (Raw(500), "failed", False),
        (Raw(400, '{"error": {"code": "context_length_exceeded", "message": "Long."}}'), "of room", False),
        (Raw(200, "<p>Sign in</p>", "text/html"), "something other", True),
        (answer('{"findings": [{'), "unusable answer", True),
    ],
)
def test_failures_name_their_cause(project, codex_home, judge, reply, cause, billed):
    with Responses(reply) as api, pytest.raises(JudgeUnavailable, match=cause):
        judge(base_url=api.url).answer("Answer.", "A request.", Verdict)
    assert bool(spent(project).cost) == billed


@slow
def test_a_server_that_is_down_costs_nothing(project, codex_home, judge):
    with socket.socket() as closed, pytest.raises(JudgeUnavailable, match="cannot be reached"):
        closed.bind(("127.0.0.1", 0))
        judge(base_url=f"http://127.0.0.1:{closed.getsockname()[1]}").read(TURN, [], [])
    assert not spent(project).cost


@slow
def test_a_timeout_ends_every_process(project, codex_home, judge, monkeypatch):
    communicate = subprocess.Popen.communicate

    def time_out_once_connected(process, input=None, timeout=None):
        if "exec" not in process.args:
            return communicate(process, input, timeout)
        with process.stdin:
            process.stdin.write(input)
        assert select.select([silent], [], [], timeout)[0]
        raise subprocess.TimeoutExpired(process.args, timeout)

    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setattr(subprocess.Popen, "communicate", time_out_once_connected)
        with pytest.raises(JudgeUnavailable, match="in time"):
            judge(base_url=f"http://127.0.0.1:{silent.getsockname()[1]}").read(TURN, [], [])
        # The connection belongs to the child of npm's launcher, and closes only when that has ended.
        with silent.accept()[0] as connection, suppress(ConnectionResetError):
            connection.settimeout(60)
            while connection.recv(65536):
                pass
    assert spent(project).cost


def test_a_missing_codex_is_named(tmp_path):
    provider = Provider(Settings(judge="codex"), {"PATH": str(tmp_path)})
    assert "`codex` is not on the PATH" in provider.problem()


def test_a_codex_that_lacks_an_option_is_named(project, install, judge):
    install("echo \"error: unexpected argument '--bundled'\" >&2; exit 2")
    with pytest.raises(JudgeUnavailable, match=r"unexpected argument.*may need an update"):
        judge().read(TURN, [], [])
    assert not spent(project).cost


def test_the_menu_says_where_turns_go(project, install, monkeypatch, capsys):
    install("exit 1")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
    monkeypatch.setattr("builtins.input", lambda _: "4")
    init._offer_judges(project.workspace().repository)
    assert project.workspace().repository.settings.judge == "codex"
    shown = capsys.readouterr().out
    assert "go to OpenAI, through Codex." in shown and "$0.1 in and $0.5 out" in shown
