"""Shares decisions across repositories through PostgreSQL, and keeps the local copy of them.

It may import `advice` and all below.
"""
