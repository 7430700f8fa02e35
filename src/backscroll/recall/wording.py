"""What a question's wording says about the kind of answer that it wants."""

import re
from typing import NamedTuple


class Asks(NamedTuple):
    question: bool  # as opposed to bare keywords
    of_assistant: bool  # what the assistant said
    of_asker: bool  # "I", "my"
    when: bool
    present: bool  # how something stands
    latest: bool  # and says so: "now", "current"
    earliest: bool
    several: bool
    overview: bool
    advice: bool


_SAY = (
    "say|tell|give|write|send|come up|recommend|suggest|mention|advise|propose|explain|list|answer"
    "|reply|provide|share|show|quote|offer|promise"
)
_SAID = (
    "said|told|gave|given|wrote|written|sent|came up|recommended|suggested|mentioned|advised"
    "|proposed|explained|listed|answered|replied|provided|shared|showed|quoted|offered|promised"
)
_SAYING = "recommendation|suggestion|advice|answer|reply|explanation|list|idea|tip|recipe"
_PATTERNS = {
    "question": r"^(?:wh(?:at|en|ere|o|y|ich)|how|did|does|do|is|are|was|has|have|can)|(?=[?？؟])",
    "of_assistant": rf"""did you (?:\w+ )?(?:{_SAY})|you(?:'ve|'d)? (?:\w+ )?(?:{_SAID})
        |your (?:\w+ )?(?:{_SAYING})s?|the (?:assistant|(?:chat)?bot)|hast du|as-tu|avez-vous
        |tu m'as|(?:dij|recomend|sugir|sugeri)[ai]?ste|mi hai|ты (?:\w+ )?\w+[аеи]ла?""",
    "of_asker": r"""i|my|mine|ich|mein\w{0,2}|je|j|mon|ma|mes|yo|mis?|mi[oa]|meu|minha|ik|mijn
        |я|мо[йяиё]|меня|\w*[我私]\w*""",
    "when": r"""^when|wann|quand|cuándo|quando|wanneer|когда|when (?:did|was|is|will|does)|how long
        |(?:what|which) (?:date|day|month|year|time)|how many (?:day|week|month|year)s""",
    "present": r"^(?:wh\w+|how)(?:'s|(?: \w+){0,2} (?:is|are|am|do|does))",
    "latest": r"""now|nowadays|current(?:ly)?|latest|newest|most recent(?:ly)?|these days|still
        |at the moment|jetzt|aktuell\w*|maintenant|actuel\w*|ahora|adesso|agora|сейчас|теперь
        |\w*现在\w*""",
    "earliest": r"original(?:ly)?|initial(?:ly)?|at first|used to|previous(?:ly)?|former",
    "several": r"(?:what|which) (?:\w+ ){0,3}?\w+[^s\W]s (?:has|have|did|does|do|are)|how many"
    r"|what are",
    "overview": r"summar\w+|overview|recap",
    "advice": r"(?:how|what) (?:\w+ ){0,3}(?:should|can|do|would) (?:i|you)|(?:can|could) you"
    r"|what are some",
}
_COMPILED = [
    re.compile(r"\b(?:{})\b".format(re.sub(r"\n *", "", _PATTERNS[name]))) for name in Asks._fields
]


def asks(question: str) -> Asks:
    text = question.lower().replace("’", "'").strip()
    return Asks(*[pattern.search(text) is not None for pattern in _COMPILED])
