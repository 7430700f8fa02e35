"""`backscroll serve`: the REST API, the OpenAI-compatible endpoint and the web page."""
