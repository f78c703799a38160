"""Files and settings to a model, and the registry of scenarios."""
