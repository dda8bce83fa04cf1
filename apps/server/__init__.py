"""The web server, the processes that run jobs, and the database's migration at start-up."""
