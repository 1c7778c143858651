"""A scripted coding session for `historian demo`, played through the real hooks.

It runs Historian as a program, and imports only `launcher`.
"""
