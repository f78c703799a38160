"""Steward, our own learner. `policy` holds the parts together."""
