"""Live messages: from a transaction to every socket that watches the lot."""
