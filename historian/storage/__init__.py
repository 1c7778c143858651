"""The databases and small files in the git directory, with their migrations and recovery.

It may import `git`, the loose modules, `agents` and `protocols`.
"""
