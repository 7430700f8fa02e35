"""What kind of thing a text says, as bit flags that are stored with it and weighed in ranking."""

import re
import string

QUESTION = 1 << 0
ENDS_IN_QUESTION = 1 << 1
FIRST_PERSON = 1 << 2
SECOND_PERSON = 1 << 3
TIME = 1 << 4
NUMBER = 1 << 5
EVENT = 1 << 6  # tells of something that happened
CHANGE = 1 << 7  # corrects or updates something
LIKING = 1 << 8
PLAN = 1 << 9
PROPER_NOUN = 1 << 10
REACTION = 1 << 11  # opens with thanks, praise or agreement
STANDING = 1 << 12  # a rule or a preference that goes on holding
REFERS_BACK = 1 << 13  # "it", "that": the subject is in an earlier message
ADDRESSES = 1 << 14  # calls someone by name, as opposed to speaking of them

_WORDS = {
    FIRST_PERSON: """i im ive my mine myself we our ich mein meine wir je j mon nous yo mi mis io
        mio mia eu meu minha ik mijn я мой моя мы меня""",
    STANDING: "always never prefer immer nie toujours jamais siempre nunca sempre всегда никогда",
    SECOND_PERSON: "you your yours u ur dein deine vous tu tus você jij jouw ты вы",
    TIME: """yesterday today tonight tomorrow ago last next recently weekend week weeks month months
        year years monday tuesday wednesday thursday friday saturday sunday january february march
        april june july august september october november december gestern heute morgen woche
        hier demain semaine ayer hoy mañana semana ieri oggi domani settimana ontem hoje amanhã
        gisteren vandaag вчера сегодня завтра""",
    EVENT: """went got had did made took saw met bought started finished joined visited won lost
        found tried began came gave decided attended signed watched played booked""",
    CHANGE: """now actually instead anymore longer changed moved switched updated correction new
        rescheduled postponed increased reduced jetzt maintenant ahora adesso agora теперь""",
    LIKING: "favorite favourite fav fave love loves enjoy prefer hate passion fan",
    PLAN: "plan plans planning gonna going hoping soon upcoming",
    REFERS_BACK: "it they them he she him her there",
}
_FLAGS = {
    word.encode(): sum(flag for flag, others in _WORDS.items() if word in others.split())
    for words in _WORDS.values()
    for word in words.split()
}
_REACTIONS = frozenset(
    b"wow thanks thank yeah yes yep yup ok okay oh cool nice great awesome that sounds haha".split()
)
_QUESTION_MARKS = ("?", "？", "؟")
# Bytes translate and split several times faster than a pattern, and this runs on every write.
_PUNCTUATION_TO_SPACES = bytes.maketrans(string.punctuation.encode(), b" " * 32)
_DIGIT = re.compile(r"\d")
_CAPITAL_INSIDE_SENTENCE = re.compile(r" (?<=[a-z] )[A-Z][a-zA-Z]")
_VOCATIVE = re.compile(r" (?:(?<=, )[A-Z]\w+ ?(?:[!?.,-]|$)|[A-Z]\w+!)")
_OPENING_VOCATIVE = re.compile(r"(?i:hey|hi|hello|thanks|wow|oh|yeah|yep|yes|sure) [A-Z]\w+[!,.]")


def traits(text: str) -> int:
    words = text.lower().replace("’", " ").encode().translate(_PUNCTUATION_TO_SPACES).split()
    flags = REACTION if words and words[0] in _REACTIONS else 0
    for word in _FLAGS.keys() & words:
        flags |= _FLAGS[word]
    if "?" in text or "？" in text or "؟" in text:
        flags |= QUESTION | ENDS_IN_QUESTION * text.rstrip().endswith(_QUESTION_MARKS)
    if _DIGIT.search(text):
        flags |= NUMBER
    if _CAPITAL_INSIDE_SENTENCE.search(text):
        flags |= PROPER_NOUN
    if _OPENING_VOCATIVE.match(text) or _VOCATIVE.search(text):
        flags |= ADDRESSES
    return flags
