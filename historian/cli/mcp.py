"""Serve Historian's MCP tools on standard input and output. `init` tells clients to run this."""

import argparse
import asyncio

from historian.mcp.server import serve


def run(options: argparse.Namespace) -> int:
    asyncio.run(serve())
    return 0
