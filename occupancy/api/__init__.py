"""The REST API: public availability, camera pushes, and management by role."""
