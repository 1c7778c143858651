"""Finds decisions in old commits, and makes drafts of them.

It may import `entries` and all below.
"""
