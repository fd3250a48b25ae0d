"""Checks and times the shipped text model on a GPU. It needs only PyTorch."""

import sys
from pathlib import Path

# So that it runs in a checkout, on a machine that has nothing of Mindgate installed.
sys.path += [str(Path(__file__).parents[2] / folder) for folder in ("server", "training")]
