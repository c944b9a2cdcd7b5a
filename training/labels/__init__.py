"""A lot's labels: collected, uploaded, offered for checking and exported."""
