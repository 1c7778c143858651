"""Serve Historian's MCP tools on standard input and output. `init` tells clients to run this."""

import argparse

from historian.mcp.server import serve


def run(options: argparse.Namespace) -> int:
    serve()
    return 0
