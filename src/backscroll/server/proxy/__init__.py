"""The OpenAI-compatible endpoint: it relays a client's request, with memory added."""
