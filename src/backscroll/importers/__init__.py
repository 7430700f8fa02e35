"""Reading the history that people already have."""
