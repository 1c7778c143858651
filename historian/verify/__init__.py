"""Checks decisions against the code, and picks those that last.

It may import `mining`, `judges` and all below.
"""
