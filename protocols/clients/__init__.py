"""An adapter for each coding agent: its hook payloads, its answers and its settings files.

It may import only the rest of `protocols`.
"""
