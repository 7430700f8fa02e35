"""Calling someone by name, as opposed to asking about them."""

import re

_LONGEST = 2000


def without_address(text: str, name: str) -> str:
    """`@ada hello` and `ada, hello` say `hello`."""
    if len(text) > _LONGEST:
        return text
    name = re.escape(name)
    address = rf"(?<!\S)@{name}\b[,:]?|^\s*(?:@\w+[,:]?(?!\S)|{name}[,:])|,? {name}(?=[!?.]*\s*$)"
    return re.sub(address, "", text, flags=re.IGNORECASE).strip()
