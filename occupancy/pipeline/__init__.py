"""The way of a frame: schedule, capture, analyse, fuse, debounce and store."""
