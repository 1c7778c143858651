"""Writes the log as an index, as ADRs or as JSON.

It may import `advice` and all below.
"""
