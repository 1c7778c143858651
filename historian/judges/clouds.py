"""Claude through Amazon Bedrock or Google Vertex AI, set up by the variables that Claude Code reads."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Literal, NamedTuple


class Cloud(NamedTuple):
    name: Literal["bedrock", "vertex"]  # also the extra that brings its library
    title: str
    base_url: str
    region: str
    token: str  # if empty, the cloud's library finds the credentials
    unset: list[str]  # variables that it cannot do without
    project: str = ""

    def model(self, name: str) -> str:
        """Bedrock serves a model through a profile, which also says where a request may travel."""
        area = self.region.partition("-")[0]
        profile = "us-gov" if "-gov-" in self.region else area if area in ("us", "eu") else "global"
        return f"{profile}.anthropic.{name}" if self.name == "bedrock" else name

    def problem(self) -> str:
        if self.unset:
            return f"The anthropic judge needs {' and '.join(self.unset)} to use {self.title}."
        if not self.token and not _is_installed("boto3" if self.name == "bedrock" else "google.auth"):
            return f"To sign in to {self.title}, install Historian with its `{self.name}` extra."
        return ""


def cloud_in(env: Mapping[str, str]) -> Cloud | None:
    """Only a switch chooses a cloud. Its credentials may be there for something else."""
    if _is_on(env, "CLAUDE_CODE_USE_BEDROCK"):
        region = env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION", "")
        return Cloud(
            "bedrock",
            "Amazon Bedrock",
            env.get("ANTHROPIC_BEDROCK_BASE_URL") or f"https://bedrock-runtime.{region}.amazonaws.com",
            region,
            env.get("AWS_BEARER_TOKEN_BEDROCK") or _gateway_token(env, "CLAUDE_CODE_SKIP_BEDROCK_AUTH"),
            [] if region else ["AWS_REGION"],
        )
    if _is_on(env, "CLAUDE_CODE_USE_VERTEX"):
        region = env.get("CLOUD_ML_REGION", "")
        return Cloud(
            "vertex",
            "Google Vertex AI",
            env.get("ANTHROPIC_VERTEX_BASE_URL") or f"https://{_vertex_host(region)}.googleapis.com/v1",
            region,
            _gateway_token(env, "CLAUDE_CODE_SKIP_VERTEX_AUTH"),
            [name for name in ("CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID") if not env.get(name)],
            env.get("ANTHROPIC_VERTEX_PROJECT_ID", ""),
        )
    return None


def _vertex_host(region: str) -> str:
    if region in ("us", "eu"):
        return f"aiplatform.{region}.rep"
    return "aiplatform" if region == "global" else f"{region}-aiplatform"


def _gateway_token(env: Mapping[str, str], switch: str) -> str:
    """With the switch on, a gateway signs in to the cloud, and may want a token of its own."""
    return (env.get("ANTHROPIC_AUTH_TOKEN") or "none") if _is_on(env, switch) else ""


def _is_on(env: Mapping[str, str], name: str) -> bool:
    return env.get(name, "").strip().lower() in ("1", "true", "yes", "on")


def _is_installed(module: str) -> bool:
    return bool(find_spec(module.partition(".")[0]) and find_spec(module))
