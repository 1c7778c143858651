"""A reader for each format of past session, which gives turns.

It may import only the rest of `protocols`, and not `clients`.
"""
