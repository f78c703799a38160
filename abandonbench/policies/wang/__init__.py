"""Wang's framework, which joins an estimator and a planner, and its two instances, LAR and ARTDP."""
