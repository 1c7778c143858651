"""Reads past sessions and JSON files into the log.

It may import `exports` and all below.
"""
