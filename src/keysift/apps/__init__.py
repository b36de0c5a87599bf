"""Programs that call the library: the command line, the server and Spark."""
