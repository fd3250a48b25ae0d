"""Asks the phrases and the models, and hands what they find to triage."""
