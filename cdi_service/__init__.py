"""The `cdi` command and the demo. It wires the other packages and holds no rules."""
