"""Decides whether a call is taken now, waits or is refused for overload."""
