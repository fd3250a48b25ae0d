"""Turns requests into plain values, and lists their faults. No message quotes a person."""
