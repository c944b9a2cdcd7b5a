"""The REST API of the training back office. All of it needs the admin role."""
