"""The Decisions view: its server, its API and the static site.

It is a way in, and may import `workspace` and all below.
"""
