"""The index of every entry, and search by words, by meaning and by file.

It may import `commits` and all below.
"""
