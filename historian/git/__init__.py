"""Runs git and reads its commits. It knows nothing of what Historian has stored.

It may import `locate` and `protocols`.
"""
