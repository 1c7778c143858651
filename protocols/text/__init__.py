"""Words, shell lines and secrets in text.

It may import only the rest of `protocols`.
"""
