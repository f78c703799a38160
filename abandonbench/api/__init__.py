"""What users call from Python. `abandonbench` exports the public names."""
