"""Labels, trains and scores the vehicle network."""
