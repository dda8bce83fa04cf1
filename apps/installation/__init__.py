"""The installation's own state, and the disk space that it keeps free for answers."""
