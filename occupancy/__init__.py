"""What is parked where: lots, cameras, the frame pipeline, the live map and the API."""
