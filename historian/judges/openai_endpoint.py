"""Chat Completions, as OpenAI, llama.cpp, Ollama and others serve it, through the `openai` SDK."""

from typing import Any

import openai
from openai.types.chat import ChatCompletion

from historian.judges.endpoint import MAX_OUTPUT_TOKENS, RETRIES, Reply, Tokens, Unanswered, reply_to_error
from historian.judges.provider import Provider


class OpenAIEndpoint:
    def __init__(self, provider: Provider) -> None:
        self.model = provider.model
        self.client = openai.OpenAI(
            api_key=provider.key or "none",  # left empty, the SDK would send OPENAI_API_KEY to any host
            base_url=provider.base_url,
            timeout=openai.Timeout(provider.seconds, connect=min(provider.seconds, 5)),
            max_retries=RETRIES,
            default_headers={"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit},  # type: ignore[dict-item]
        )
        self._limit_name = "max_tokens"

    def ask(self, instructions: str, request: str, schema: dict[str, Any]) -> Reply:
        try:
            return _reply(self._complete(instructions, request, schema))
        except openai.APIStatusError as error:
            # Most servers know only `max_tokens`, which OpenAI's newer models refuse.
            if self._limit_name == "max_tokens" and "max_completion_tokens" in error.message:
                self._limit_name = "max_completion_tokens"
                return self.ask(instructions, request, schema)
            return reply_to_error(error.status_code, error.message)
        except openai.APITimeoutError:
            raise Unanswered("did not answer in time", maybe_billed=True) from None
        except openai.APIConnectionError:
            raise Unanswered("cannot be reached") from None
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError):
            raise Unanswered("sent something other than a model's reply", maybe_billed=True) from None

    def _complete(self, instructions: str, request: str, schema: dict[str, Any]) -> ChatCompletion:
        return self.client.chat.completions.create(
            model=self.model,
            messages=[{"role": "system", "content": instructions}, {"role": "user", "content": request}],
            response_format={
                "type": "json_schema",
                "json_schema": {"name": "verdict", "strict": True, "schema": schema},
            },
            extra_body={self._limit_name: MAX_OUTPUT_TOKENS},
        )


def _reply(completion: ChatCompletion) -> Reply:
    choice, usage = completion.choices[0], completion.usage
    # Discounts for cached input differ between providers, so all of it is counted at the full price.
    counted = usage and usage.prompt_tokens  # some proxies report zeros
    tokens = Tokens(int(counted), int(usage.completion_tokens)) if usage and counted else None
    if choice.message.refusal or choice.finish_reason == "content_filter":
        return Reply("", tokens, fault="declined to read the turn")
    if choice.finish_reason == "length":
        return Reply("", tokens, too_long=True)
    return Reply(str(choice.message.content or ""), tokens)
