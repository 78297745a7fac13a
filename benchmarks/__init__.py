"""hpolab beside plain scripts, on this machine. docs/speed.md has the methods and the results."""
