"""Scoring search on labelled data, through the public API."""
