"""The hook scripts, attributes and configuration that make git call Historian.

It may import `storage` and all below.
"""
