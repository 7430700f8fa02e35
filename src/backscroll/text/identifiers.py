"""Terms for exact things: phone and order numbers, addresses, versions, `C++`."""

import re
from collections.abc import Iterator

EXACT = "="

# Every repeat is bounded or anchored, so that no text can make a scan quadratic.
EMAIL = re.compile(r"(?<![a-z0-9_.+%-])[a-z0-9_.+%-]{1,64}@[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63})+")
DIGIT_RUN = re.compile(r"\d(?:[\s().\-/‐-―−－]{0,3}\d){6,}")

_SYMBOL_NAME = re.compile(r"(?<![a-z0-9])(?:[a-z]{1,12}\+\+|[a-z]#|\.net)(?![a-z])")
_COMPOUND = re.compile(r"[a-z0-9]+(?:[-_./:][a-z0-9]+)*")
_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?!\d)|\d+")
_QUANTITY = re.compile(r"\d+(?:[-.:/]\d+)?(?:[a-z]{0,4}|(?:-[a-z]+)+)")  # 5th, 9:30am, 3-day
_SHORTEST_EXACT_NUMBER = 5  # shorter ones are years, prices and counts
_SHORTEST_PHONE = 7
_NATIONAL_PHONE = 9


def identifier_terms(chunk: str) -> list[str]:
    """The terms, other than words, of a lower-case run of text without spaces."""
    found = [EXACT + name for name in _SYMBOL_NAME.findall(chunk)]
    if "@" in chunk:
        found += [EXACT + address.lstrip(".") for address in EMAIL.findall(chunk)]
    for compound in _COMPOUND.findall(chunk):
        found += _compound_terms(compound)
    for number in _NUMBER.findall(chunk):
        digits = number.replace(",", "")
        is_exact = len(number) >= _SHORTEST_EXACT_NUMBER and not digits.endswith("000")
        found.append(EXACT + digits if is_exact and digits == number else digits)
    return list(dict.fromkeys(found))


def _compound_terms(compound: str) -> list[str]:
    """`ORD-2291`, `ord2291` and `ord_2291` are one thing; so are `e-mail` and `email`."""
    if compound.isalpha() or compound.isdigit():
        return []
    joined = re.sub("[-_./:]", "", compound)
    digits = sum(map(str.isdigit, joined))
    if digits == len(joined):  # a version, an address or a time: the punctuation matters
        return [EXACT + compound.partition(":")[0] if compound.count(".") > 1 else compound]
    if _QUANTITY.fullmatch(compound):
        return [joined]
    is_code = digits >= 3 or (digits > 0 and len(joined) >= 6 and not joined[-2:].isalpha())
    is_name = "_" in compound or ("." in compound and "/" in compound)  # of a variable, or a link
    if is_name and not digits:
        return [EXACT + joined.removeprefix("www")]
    return [EXACT + joined.removeprefix("www") if is_code else joined]


def phone_terms(text: str) -> list[str]:
    """A number's last seven and nine digits, which no country code or trunk zero changes."""
    return [
        f"{EXACT}…{digits[-length:]}"
        for run in DIGIT_RUN.findall(text)
        for digits in _numbers_in(run)
        for length in (_SHORTEST_PHONE, _NATIONAL_PHONE, _NATIONAL_PHONE + 1)
        if len(digits) >= length
    ]


def _numbers_in(run: str) -> Iterator[str]:
    """The run's digits, and those up to each space where one number may end and another begin."""
    digits = ""
    for group in run.split():
        added = "".join(str(int(digit)) for digit in group if digit.isdecimal())
        digits = (digits + added)[-20:]
        looks_complete = len(added) >= 7 or (len(added) >= 4 and len(digits) > _NATIONAL_PHONE)
        if looks_complete:
            yield digits
    if not looks_complete:
        yield digits
