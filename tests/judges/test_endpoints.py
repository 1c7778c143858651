"""Servers that cut prompts, proxies of unknown price, gateways and clouds."""

import json
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from historian.agents.ports import JudgeUnavailable
from historian.cli import init
from historian.judges import model_judge, usage
from historian.protocols.turns import Message, Turn
from tests.support.loopback import Loopback, Raw

TURN = Turn(prompt="Use SQLite, not Redis: we have one machine.", steps=(Message(text="Done."),))
FINDING = {
    "evidence": ["Use SQLite, not Redis"],
    "status": "ACTIVE",
    "title": "Use SQLite",
    "confidence": 0.9,
}
ANSWER = json.dumps({"findings": [FINDING]})
BEDROCK = {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "eu-west-1"}
VERTEX = {"CLAUDE_CODE_USE_VERTEX": "1", "CLOUD_ML_REGION": "us-east5", "ANTHROPIC_VERTEX_PROJECT_ID": "shop"}


class Chat(Loopback):
    """`kept` gives the tokens that are counted of a prompt with so many. A cut prompt gets a wrong answer."""

    def __init__(self, kept):
        super().__init__()
        self.kept, self.calls = kept, 0

    def respond(self, path, body):
        self.calls += 1
        size = sum(len(message["content"]) for message in body["messages"]) // 4
        answer = ANSWER.replace('"Use SQLite"', '"Wrong"') if 0 < self.kept(size) < size else ANSWER
        counts = {"prompt_tokens": self.kept(size), "completion_tokens": 0}
        return Raw(200, json.dumps({"choices": [{"message": {"content": answer}}], "usage": counts}))


class Messages(Loopback):
    def __init__(self, takes_schema=True):
        super().__init__()
        self.takes_schema, self.requests = takes_schema, []

    def respond(self, path, body):
        self.requests.append((path, body))
        if "format" in body.get("output_config", {}) and not self.takes_schema:
            return Raw(400, '{"message": "output_config.format: Extra inputs are not permitted"}')
        counts = {"input_tokens": 2000, "output_tokens": 100}
        content = [{"type": "text", "text": ANSWER}]
        return Raw(200, json.dumps({"content": content, "stop_reason": "end_turn", "usage": counts}))


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch, private_home):
    """No cloud's library may find the developer's credentials or ask a metadata service for some."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_", "CLOUD"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(private_home / "google.json"))
    look_up = socket.getaddrinfo

    def guarded(host, *rest, **options):
        if host != "127.0.0.1":
            pytest.fail(f"{host} was looked up")
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.fixture
def judge(project, monkeypatch):
    def judge(**variables):
        for name, value in {"HISTORIAN_JUDGE": "anthropic", **variables}.items():
            monkeypatch.setenv(name, value)
        return model_judge.make_judge(project.workspace().repository)

    return judge


@pytest.fixture
def chat_judge(judge):
    return lambda api, **more: judge(HISTORIAN_JUDGE="openai", HISTORIAN_BASE_URL=api.url, **more)


def with_steps(number, text="The handler reads the queue and then writes each job. " * 50):
    return TURN.model_copy(update={"steps": (Message(text=text),) * number})


@pytest.mark.parametrize("left", [2048, 2047, 1026, 1500])
def test_an_answer_to_a_cut_prompt_is_not_used(chat_judge, left):
    with Chat(lambda size: size if size < 2048 else left) as api:
        judge = chat_judge(api)
        with pytest.raises(JudgeUnavailable, match=f"cut the prompt to {left:,} .*OLLAMA_CONTEXT_LENGTH"):
            judge.read(with_steps(1), [], [])
        assert judge.read(TURN, [], [])[0].title == "Use SQLite"


def test_a_turn_that_was_cut_slightly_is_read_again_in_halves(chat_judge):
    with Chat(lambda size: min(size, 4096)) as api:
        assert [each.title for each in chat_judge(api).read(with_steps(4), [], [])] == ["Use SQLite"]
    assert api.calls == 4


def test_a_whole_prompt_as_long_as_a_context_is_accepted(chat_judge):
    counts = {}
    with Chat(lambda size: counts.setdefault(size, 2048 + 15 * len(counts))) as api:
        assert chat_judge(api).read(TURN, [], [])[0].title == "Use SQLite"


@pytest.mark.parametrize("kept", [lambda size: size, lambda _: 0], ids=["counting", "reporting zeros"])
def test_the_budget_bounds_a_server_on_loopback(project, chat_judge, kept):
    with Chat(kept) as api, pytest.raises(JudgeUnavailable, match=r"budget.*input-price"):
        judge = chat_judge(api)
        for _ in range(50):
            judge.read(TURN, [], [])
    assert 0 < usage.today(project.workspace().ledger.db).cost <= 0.25


def test_a_server_is_free_when_the_user_says_so(project, chat_judge):
    with Chat(lambda size: size) as api:
        prices = {"HISTORIAN_INPUT_PRICE": "0", "HISTORIAN_OUTPUT_PRICE": "0", "HISTORIAN_DAILY_BUDGET": "0"}
        assert chat_judge(api, **prices).read(TURN, [], [])
    assert usage.today(project.workspace().ledger.db).cost == 0


def test_the_offer_does_not_take_localhost_for_private(project, monkeypatch, capsys):
    answers = iter(["3", "http://localhost:4000/v1", ""])
    monkeypatch.setattr("builtins.input", lambda _: next(answers))
    init._offer_judges(project.workspace().repository)
    said = capsys.readouterr().out
    assert "$5 in and $25 out" in said and "input-price" in said and "this machine" not in said


@pytest.mark.parametrize("variables", [{"ANTHROPIC_AUTH_TOKEN": "dummy"}, BEDROCK, VERTEX])
def test_credentials_alone_turn_nothing_on(judge, variables):
    assert judge(HISTORIAN_JUDGE="", **variables) is None


def test_a_gateway_gets_its_token(judge):
    with Messages() as api:
        assert judge(ANTHROPIC_BASE_URL=api.url, ANTHROPIC_AUTH_TOKEN="dummy").read(TURN, [], [])
    assert api.headers[0]["authorization"] == "Bearer dummy"


def test_historians_own_key_comes_before_the_agents_cloud(judge):
    with Messages() as api:
        assert judge(ANTHROPIC_BASE_URL=api.url, HISTORIAN_API_KEY="own", **BEDROCK).read(TURN, [], [])
    assert api.requests[0][0] == "/v1/messages"


@pytest.mark.parametrize(
    ("credentials", "header"),
    [
        ({"AWS_BEARER_TOKEN_BEDROCK": "dummy"}, "Bearer dummy"),
        ({"CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1", "ANTHROPIC_AUTH_TOKEN": "gate"}, "Bearer gate"),
        (
            {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy"},
            "AWS4-HMAC-SHA256 Credential=dummy",
        ),
    ],
)
def test_bedrock_is_called_and_billed(project, judge, credentials, header):
    with Messages() as api:
        variables = BEDROCK | credentials | {"ANTHROPIC_API_KEY": "elsewhere"}
        assert judge(ANTHROPIC_BEDROCK_BASE_URL=api.url, **variables).read(TURN, [], [])
    assert api.requests[0][0] == "/model/eu.anthropic.claude-haiku-5-5/invoke"
    assert api.headers[0]["authorization"].startswith(header)
    assert "elsewhere" not in str(api.headers)
    assert usage.today(project.workspace().ledger.db).cost == pytest.approx(0.00025)


def test_a_schema_that_is_refused_goes_into_the_instructions(judge):
    with Messages(takes_schema=False) as api:
        bedrock = judge(ANTHROPIC_BEDROCK_BASE_URL=api.url, AWS_BEARER_TOKEN_BEDROCK="dummy", **BEDROCK)
        assert bedrock.read(TURN, [], []) and bedrock.read(TURN, [], [])
    assert ['"properties"' in body["system"][0]["text"] for _, body in api.requests] == [False, True, True]


@pytest.fixture
def service_account(private_home):
    """A made-up one, whose tokens come from loopback."""
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric import rsa

    class Tokens(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"access_token": "dummy", "expires_in": 3600}')

    key = rsa.generate_private_key(65537, 2048)
    with HTTPServer(("127.0.0.1", 0), Tokens) as server:
        account = {
            "type": "service_account",
            "project_id": "shop",
            "client_email": "judge@example.com",
            "private_key": key.private_bytes(
                forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption()
            ).decode(),
            "token_uri": f"http://127.0.0.1:{server.server_port}",
        }
        (private_home / "google.json").write_text(json.dumps(account))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield
        server.shutdown()


def test_vertex_is_called(judge, service_account):
    with Messages() as api:
        assert judge(ANTHROPIC_VERTEX_BASE_URL=f"{api.url}/v1", **VERTEX).read(TURN, [], [])
    model = "/v1/projects/shop/locations/us-east5/publishers/anthropic/models/claude-haiku-5-5"
    assert (api.requests[0][0], api.headers[0]["authorization"]) == (f"{model}:rawPredict", "Bearer dummy")


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        (BEDROCK | {"AWS_REGION": ""}, "needs AWS_REGION"),
        (BEDROCK | {"AWS_REGION": "us-west-2"}, "sign-in to Amazon Bedrock"),
        (VERTEX | {"ANTHROPIC_VERTEX_PROJECT_ID": ""}, "needs ANTHROPIC_VERTEX_PROJECT_ID"),
        (VERTEX, "sign-in to Google Vertex AI"),
    ],
)
def test_a_cloud_that_is_not_set_up_is_named_and_costs_nothing(project, judge, variables, cause):
    with Messages() as api, pytest.raises(JudgeUnavailable, match=cause):
        judge(HISTORIAN_BASE_URL=api.url, **variables).read(TURN, [], [])
    assert (api.requests, usage.today(project.workspace().ledger.db).cost) == ([], 0)
