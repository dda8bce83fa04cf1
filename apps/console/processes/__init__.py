"""The web server and the processes that do jobs."""
