"""Running an ordinary policy object under numba."""
