"""The graph, with a module for each agent. Agents reach models and storage only through `ports`.

It may import only `protocols`.
"""
