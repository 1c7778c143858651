"""The Messages API, at Anthropic, a gateway, Bedrock or Vertex, through the `anthropic` SDK."""

import json
import re
from typing import Any

import anthropic
from anthropic.types import Message, OutputConfigParam

from historian.judges.endpoint import MAX_OUTPUT_TOKENS, RETRIES, Reply, Tokens, Unanswered, reply_to_error
from historian.judges.provider import Provider

_ABOUT_SCHEMA = re.compile(r"output_config|structured.output", re.I)


class AnthropicEndpoint:
    def __init__(self, provider: Provider) -> None:
        cloud, key = provider.cloud, provider.key
        self.model = provider.model
        self._cloud = cloud
        self._takes_schema = True
        options: dict[str, Any] = {
            "base_url": provider.base_url,
            "timeout": anthropic.Timeout(provider.seconds, connect=min(provider.seconds, 5)),
            "max_retries": RETRIES,
            "open_telemetry": False,
        }
        self.client: anthropic.Anthropic | anthropic.AnthropicBedrock | anthropic.AnthropicVertex
        if not cloud:
            # Given a credential, the SDK looks for no other, such as a login that is stored on disk.
            options["auth_token" if provider.key_is_token else "api_key"] = key
            self.client = anthropic.Anthropic(**options)
        elif cloud.name == "bedrock":
            self.client = anthropic.AnthropicBedrock(aws_region=cloud.region, api_key=key or None, **options)
        else:
            self.client = anthropic.AnthropicVertex(
                region=cloud.region, project_id=cloud.project, access_token=key or None, **options
            )

    def ask(self, instructions: str, request: str, schema: dict[str, Any]) -> Reply:
        config: OutputConfigParam = {}
        system = instructions
        if self._takes_schema:
            config["format"] = {"type": "json_schema", "schema": schema}
        else:
            system += f"\n\nAnswer with nothing but JSON of this schema:\n{json.dumps(schema)}"
        if "claude-haiku-5" in self.model:
            config["effort"] = "low"  # its thinking counts towards max_tokens; older models refuse the field
        try:
            # `parse` would raise on a cut-off or refused reply, and hide both the cause and the cost.
            message = self.client.messages.create(
                model=self.model,
                max_tokens=MAX_OUTPUT_TOKENS,
                system=[{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
                messages=[{"role": "user", "content": request}],
                output_config=config or anthropic.omit,
            )
            return _reply(message)
        except anthropic.APIStatusError as error:
            # Bedrock enforces a schema for some models only, and a gateway or a policy may reject it.
            refused = error.status_code == 400 and _ABOUT_SCHEMA.search(error.message)
            if refused and self._takes_schema:
                self._takes_schema = False
                return self.ask(instructions, request, schema)
            return reply_to_error(error.status_code, error.message)
        except anthropic.APITimeoutError:
            raise Unanswered("did not answer in time", maybe_billed=True) from None
        except anthropic.APIConnectionError:
            raise Unanswered("cannot be reached") from None
        except Exception as error:  # the clouds' libraries raise types of their own
            library = type(error).__module__.partition(".")[0]
            if self._cloud and (library in ("botocore", "google") or isinstance(error, RuntimeError)):
                raise Unanswered(f"needs a sign-in to {self._cloud.title}, which failed") from None
            # The SDK does not check a reply's shape, so a proxy's web page gets as far as `_reply`.
            raise Unanswered("sent something other than a model's reply", maybe_billed=True) from None


def _reply(message: Message) -> Reply:
    usage = message.usage
    counts = (
        usage.input_tokens,
        usage.output_tokens,
        usage.cache_creation_input_tokens,
        usage.cache_read_input_tokens,
    )
    tokens = Tokens(*(int(count or 0) for count in counts)) if any(counts) else None
    match message.stop_reason:
        case "end_turn" | "stop_sequence":
            return Reply("".join(block.text for block in message.content if block.type == "text"), tokens)
        case "max_tokens" | "model_context_window_exceeded":
            return Reply("", tokens, too_long=True)
        case "refusal":
            return Reply("", tokens, fault="declined to read the turn")
        case other:
            return Reply("", tokens, fault=f"stopped without an answer ({other})")
