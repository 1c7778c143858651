"""The models that read a turn, a mined commit or a decision, and their daily budget.

It may import `entries` and all below.
"""
