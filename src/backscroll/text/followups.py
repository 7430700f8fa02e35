"""Questions that lean on what was said just before them."""

import re

from backscroll.text import terms
from backscroll.text.folding import fold
from backscroll.text.smalltalk import is_small_talk

_LONGEST = 300

_CONTINUES = re.compile(
    r"\W*(?:(?:ok|okay|oh|thanks|right|yes|no)\W+)?"
    r"(?:(?:and|but|also|so|then|(?:what|how) about|what else|anything else|tell me more"
    r"|y(?! a-t)|et|und|e|а|и|और|وماذا)\b|那|还有|それ|その|그럼|그건)"
)
_AND_THIS_ONE = re.compile(r"\w{1,8}[呢は]\?")  # "and the plumber?" in Chinese and Japanese
_POINTS_BACK = re.compile(
    r"\b(?:it|its|they|them|their|theirs|he|him|his|she|her|hers|those|these|else|instead"
    r"|(?:this|that)(?! (?:morning|evening|week|weekend|month|year|i|we|you)\b)"
    r"|(?<!is )(?<!are )(?<!was )(?<!were )there|the (?:same|other|former|latter)|ones?(?=\W*$)"
    r"|(?:das|er)(?=\W*$)|ihn|ihm|(?<=-)(?<!y a-t-)(?:il|elle)s?|ele|ela"
    r"|eso|esa|ese|ella|cela|ca|isso|это|он|она|они|его|там)\b|[它他她]|[这那]个"
)
_WHOLE_QUESTION = re.compile(r"\w+(?:'s| is| are| was| were) ")  # "what is anemia?"
_NAME = re.compile(r"(?<=\w )[A-Z][a-z]")


def is_follow_up(text: str) -> bool:
    """Whether the text should be searched together with the messages before it."""
    if len(text) > _LONGEST or is_small_talk(text):
        return False
    kinds = [terms.kind(term) for term in terms.terms(text)]
    subjects = kinds.count(terms.Kind.WORD) + 3 * kinds.count(terms.Kind.EXACT)
    folded = fold(text)
    if subjects == 0 or _CONTINUES.match(folded) or _AND_THIS_ONE.fullmatch(folded):
        return True
    if pronoun := _POINTS_BACK.search(folded):
        # In "did Ana sell her car?", the question itself says who is meant.
        return subjects <= 6 and not _NAME.search(text, 0, pronoun.start())
    is_fragment = subjects == 1 and len(text.split()) <= 3 and text.rstrip().endswith(("?", "？"))
    return is_fragment and not _WHOLE_QUESTION.match(folded)
