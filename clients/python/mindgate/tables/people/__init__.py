"""The third step: people and their answers are read by the layout."""
