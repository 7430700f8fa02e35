"""Pure functions of text: terms, pieces, dates, token counts and excerpts."""
