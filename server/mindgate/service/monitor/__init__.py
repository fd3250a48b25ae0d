"""Watches what the models say: counts of results, and a staged version beside the live one."""
