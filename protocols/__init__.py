"""Models and pure functions for whatever crosses a boundary: entries, events, logs and messages.

It imports nothing else of ours.
"""
