"""Gets a frame from a camera, a folder or a video. It needs no Django, so the relay shares it."""
