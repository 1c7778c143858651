import random
import string
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from historian.protocols.entry import Alternative
from historian.protocols.proposal import Proposal
from historian.protocols.text.redaction import is_plain, redact, redact_model
from historian.protocols.transcripts.records import clip
from historian.protocols.turns import Message, ToolCall, Turn

HEX = "0123456789abcdef"


def noise(length, alphabet=string.ascii_letters + string.digits):
    """Made at run time, so that no scanner finds a secret in this file."""
    return "".join(random.Random(length).choices(alphabet, k=length))


TOKENS = {
    "anthropic": "sk-ant-api03-" + noise(93),
    "openai": "sk-proj-" + noise(60),
    "github": "ghp_" + noise(36),
    "github, plain": "ghp_" + "a" * 36,
    "github, fine-grained": "github_pat_" + noise(82),
    "aws": "AKIA" + noise(16, string.ascii_uppercase + "234567"),
    "google": "AIza" + noise(35),
    "slack": "xoxb-" + "1234567890-" * 2 + noise(24),
    "stripe": "sk_live_" + noise(24),
    "hugging face": "hf_" + noise(34, string.ascii_letters),
    "sendgrid": f"SG.{noise(22)}.{noise(43)}",
    "databricks": "dapi" + noise(32, HEX),
    "twilio": "SK" + noise(32, HEX),
    "mailchimp": noise(32, HEX) + "-us12",
    "telegram": "123456789:" + noise(35),
    "jwt": f"eyJ{noise(20)}.eyJ{noise(40)}.{noise(43)}",
}


@pytest.mark.parametrize("vendor", TOKENS)
@pytest.mark.parametrize("around", ["Use {} here.", '"a\\n{}"', "\x1b[32m{}\x1b[0m", "It is {}."])
def test_a_token_goes_and_its_surroundings_stay(vendor, around):
    assert redact(around.format(TOKENS[vendor])) == around.format("[REDACTED]")
    assert not is_plain(around.format(TOKENS[vendor]))


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("postgres://app:{}@db.internal:5432/app", "p@ss/w0rd!x"),
        ("redis://:{}@cache", "swordfishes"),
        ("Pwd={};Server=db", "swordfishes"),
        ('Authorization: Digest username="a", response="{}"', noise(32, HEX)),
        ("Authorization: AWS4-HMAC-SHA256 SignedHeaders=host, Signature={}", noise(64, HEX)),
        ("https://{}@example.com/a.git", noise(40, HEX)),
        ("export DB_PASSWORD={} && run", "swordfishes"),
        ("PGPASSWORD={} psql", "SuperSecretPassword"),
        ("ORACLE_PW={} run", "Zq8madeUpC0x"),
        ("connect --pw {} now", "Zq8madeUpC0x"),
        ("DB_PASSWORD={}", "correct.horse.battery"),
        ('password = "{}"', "correct horse battery"),
        ('password = "{}"', "SuperSecretPassword"),
        ('{{\\"password\\": \\"{}\\"}}', "hunter2hunter2"),
        ("db:\n  password: {}\n  port: 1", "swordfishes"),
        ("Server=a;Password={};Database=b", "Tr0ub4dor&3"),
        ("<password>{}</password>", "swordfishes"),
        ("the password is {}, thanks", "hunter2hunter2"),
        ("run --password {} now", "hunter2hunter2"),
        ("mysql -u root -p{} app", "swordfishes"),
        ("curl -u me:{} example.com", "swordfishes"),
        ("AWS_SECRET_ACCESS_KEY={}", f"{noise(13)}/{noise(7)}/{noise(18)}"),
        ("aws_secret_access_key = {}", noise(40)),
        ("apiKey: '{}',", noise(32, HEX)),
        ("api_key={}", "abc123def456"),
        ("my API key is {}.", noise(32)),
        ("https://example.com/?token={}&page=2", noise(24)),
        ('-H "Authorization: Bearer {}"', noise(30)),
        ("Authorization: Basic {}", noise(18) + "=="),
        ("X-Api-Key: {}", noise(32, HEX)),
        ("Cookie: {}", f"session={noise(20)}; a=b"),
    ],
)
def test_a_secret_is_known_by_its_surroundings(around, secret):
    assert redact(around.format(secret)) == around.format("[REDACTED]")
    assert not is_plain(around.format(secret))


@pytest.mark.parametrize("newline", ["\n", "\\n", "\n+", "\n    12\t", " "])
@pytest.mark.parametrize("kept", [slice(None), slice(3)])
def test_a_private_key_goes_even_when_cut_short(newline, kept):
    edge = "-----{} RSA PRIVATE" + " KEY-----"
    body = [noise(64), noise(64)[::-1], noise(9) + "=="]
    result = redact(newline.join([edge.format("BEGIN"), *body, edge.format("END")][kept]) + "\nThen we left.")
    assert not any(line in result for line in body)
    assert result.endswith("Then we left.")


@pytest.mark.parametrize(
    "text",
    [
        f"Reverted {noise(40, HEX)} and sha256:{noise(64, HEX)}",
        f"key: {noise(12, HEX)}, cache key = {noise(40, HEX)}",
        "session 3f2b8c1e-9a4d-4e7b-8c21-5d6f7a8b9c0d, toolu_" + noise(24),
        f'"integrity": "sha512-{noise(86)}=="',
        "The password is hashed with argon2id; the token is short-lived. Bearer tokens expire.",
        "Reset the password: it expires. Secret: we never used it.",
        "token = get_token(request)\npassword = os.environ['DB_PASSWORD']\nconnect(password=password)",
        "password: str\nmax_tokens=4096\napi_key = settings.api_key\nsecret: true",
        "postgres://app:${DB_PASSWORD}@db and Authorization: Bearer $TOKEN",
        "http://localhost:3000/@scope/name git@example.com:a/b.git",
        "task-runner-configuration-v2 npm_config_registry_url sk-learn-compatible-estimator",
        "--- PASS: TestResume_RoundTrip2 (0.00s)\nPWD=/home/user/app",
    ],
)
def test_hashes_code_and_prose_are_unharmed(text):
    assert redact(text) == text


@given(st.lists(st.sampled_from([*TOKENS.values(), "password", "://a:", *"=:\"'@ \n<>/İ\ud800", "x1y2"])))
def test_redaction_never_lengthens_text(pieces):
    assert len(redact("".join(pieces))) <= len("".join(pieces))


def test_a_model_is_redacted_at_every_depth():
    token = TOKENS["github"]
    turn = Turn(session="s", prompt=token, steps=(Message(text=token), ToolCall(output=token)))
    proposal = Proposal(title="A", alternatives=(Alternative(name="B", reason=token),))
    for model in (turn, proposal):
        expected = model.model_dump_json().replace(token, "[REDACTED]")
        assert redact_model(model).model_dump_json() == expected


def test_plain_text_does_not_load_the_rule_set():
    code = (
        "import sys; from historian.protocols.text.redaction import redact;"
        f"redact('See src/storage/connection_pool.py at {noise(40, HEX)}');"
        "sys.exit('detect_secrets' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-I", "-c", code]).returncode == 0


def test_shortening_a_long_text_leaves_no_half_of_a_secret():
    token = TOKENS["anthropic"]
    for lines in range(160, 200):
        text = "line\n" * 600 + f"KEY={token}\n" + "line\n" * lines
        assert token[-12:] not in redact(clip(text, 2000))


@pytest.mark.parametrize(
    ("around", "after"),
    [
        ("\x1b[01;31m\x1b[KAPI_KEY\x1b[m\x1b[K={}", "API_KEY=[REDACTED]"),
        ("API_KEY\xa0=\xa0{}", "API_KEY\xa0=\xa0[REDACTED]"),
        ("| API_KEY  | {} |", "| API_KEY  | [REDACTED] |"),
        ("get(url, auth=('admin', '{}'))", "get(url, auth=('admin', '[REDACTED]'))"),
    ],
)
def test_a_secret_is_found_through_its_layout(around, after):
    assert redact(around.format(noise(32, HEX))) == after


@pytest.mark.parametrize(
    "text", ["| password | string |", "echo $password | md5sum", "\x1b[32mPASS\x1b[0m ok"]
)
def test_layout_alone_makes_no_secret(text):
    assert redact(text) == text
