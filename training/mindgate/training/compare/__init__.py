"""Runs two versions of a model on the same people, and reports what differs."""

import os

# Before PyTorch loads. Threads that spin while they wait are many times slower beside a server.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
