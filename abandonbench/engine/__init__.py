"""The slot loop, the compile step, spreading runs over workers, and the store of finished runs."""
