"""Times every command, endpoint, page, import, export, job and chore."""
