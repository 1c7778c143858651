"""Serve Historian's MCP tools on standard input and output. `init` tells clients to run this."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(options: argparse.Namespace) -> int:
    from historian.mcp.server import serve

    serve()
    return 0
