"""One module a command group. Heavy imports sit inside the commands, to keep `cdi --help` quick."""
