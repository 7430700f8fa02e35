"""One module a format. Each has `read`, which yields messages and what goes with them."""
