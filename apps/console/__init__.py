"""The command line: thin callers of the other apps and of `ml`."""
