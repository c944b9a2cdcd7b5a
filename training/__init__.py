"""Labels, training runs and model versions."""
