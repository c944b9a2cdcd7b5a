"""Label formats, one module each, all to and from one dataset type. No Django."""
