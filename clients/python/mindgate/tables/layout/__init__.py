"""The second step: each column gets a role, from its heading and cells or from the user."""
