"""`init` and `uninstall`: the settings files of coding agents, and the steps that wire git.

It may import `exports` and all below.
"""
