"""The MCP server, through the official client."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters


def session(project, play):
    async def run():
        arguments = ["-I", "-m", "historian", "mcp"]
        server = StdioServerParameters(
            command=sys.executable, args=arguments, cwd=project.root, env=dict(os.environ)
        )
        async with Client(server) as client:

            async def call(name, fails=False, **arguments):
                result = await client.call_tool(name, arguments)
                assert bool(result.is_error) is fails, result.content
                return result.content[0].text

            await play(client, call)

    asyncio.run(run())


def test_record_search_get_correct_and_retire(project):
    async def play(client, call):
        tools = (await client.list_tools()).tools
        assert len(tools) == 5 and all(tool.meta["anthropic/alwaysLoad"] for tool in tools)
        assert "$ref" not in str([tool.input_schema for tool in tools])
        recorded = await call("record_decision", title="Use Kafka", status="rejected", area="QUEUE")
        assert "QUEUE-001" in recorded and "no reason" in recorded
        assert "confirmed" in await call("correct_decision", id="QUEUE-001", why="Too heavy.", from_user=True)
        assert "Too heavy." in await call("search_decisions", query="why not kafka?")
        assert "> Why: Too heavy." in await call("get_decision", id="QUEUE-001")
        assert "is retired" in await call("retire_decision", id="QUEUE-001")
        assert "in force" in await call("retire_decision", id="QUEUE-001", restore=True)

    session(project, play)
    history = project.workspace().history
    history.refresh()
    life = history.life(history.get("QUEUE-001").entry.key)
    assert [record.entry.author for record in life] == ["agent", "user", "agent", "agent"]


def test_mistakes_are_explained_and_a_pause_is_kept(project):
    project.historian("pause")

    async def play(client, call):
        assert "title" in await call("record_decision", fails=True)
        assert "Unknown argument reason" in await call("record_decision", fails=True, title="x", reason="y")
        assert "NOPE-001" in await call("get_decision", fails=True, id="NOPE-001")
        assert "paused" in await call("record_decision", title="Use Kafka")

    session(project, play)
    assert project.entries() == []


def test_catching_up_is_a_prompt_and_a_tool(project):
    async def play(client, call):
        assert [prompt.name for prompt in (await client.list_prompts()).prompts] == ["catch-up"]
        assert "`catch_up` tool" in (await client.get_prompt("catch-up")).messages[0].content.text
        assert "No past turn" in await call("catch_up")
        assert "not open" in await call("catch_up", ticket="7.0.0", answer="{}")

    session(project, play)
