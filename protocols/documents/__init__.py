"""Reads decisions out of ADRs and older decision logs.

It may import only the rest of `protocols`.
"""
