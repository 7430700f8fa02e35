"""The REST API. Each module translates one area of the library."""
