"""Networks and how they are fitted, evaluated and exported. No Django."""
