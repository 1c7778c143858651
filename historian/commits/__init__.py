"""The log's life in git: what is pending where, and how it is staged in either layout.

It may import `wiring` and all below.
"""
