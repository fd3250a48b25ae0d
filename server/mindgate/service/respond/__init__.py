"""Turns results and faults into the contract's messages."""
