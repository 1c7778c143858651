"""The `historian` command. Each subcommand is a module with `run`, and `add_arguments` if it takes any.

It may import any other folder.
"""
