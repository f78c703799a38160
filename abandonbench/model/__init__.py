"""A scenario's arrays, their validation, the exact solver, reference lines and bounds."""
