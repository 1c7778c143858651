"""The tools that a coding agent calls, and the MCP server that offers them.

It is a way in, and may import `workspace` and all below.
"""
