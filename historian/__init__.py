"""Historian keeps why code changed.

The loose modules are all that a hook may load: they import only built-in modules. Each folder imports only
from those below it in docs/architecture.md.
"""
