"""The same work done without abandonbench."""
