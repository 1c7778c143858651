"""The regular expressions and word lists by which agents read turns and entries without a model.

It may import only `protocols`.
"""
