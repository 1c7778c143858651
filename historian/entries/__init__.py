"""The only code that adds revisions: the writer, and the reading back of hand edits and of git's moves.

It also rewrites the working log. It may import `search` and all below.
"""
