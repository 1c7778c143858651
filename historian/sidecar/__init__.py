"""The process that answers hooks, and what a hook does by itself when that is not running.

It is a way in, and may import `workspace` and all below.
"""
