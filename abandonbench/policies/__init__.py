"""The policy contract, one algorithm family per file, and the registry of policies."""
