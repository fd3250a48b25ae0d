"""Audit records, logs, metrics and traces. None holds what a person said."""
