"""What an agent is told unasked: the briefing, related decisions and dead-end warnings.

It may import `verify` and all below.
"""
