"""Topics: the words that a stretch of chat keeps coming back to."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from backscroll.insights.names import names
from backscroll.text import terms
from backscroll.text.english import STOP_WORDS, word_set
from backscroll.text.folding import lower
from backscroll.text.memo import WordMemo

_MOST_KEYWORDS = 6
_LONGEST_TEXT = 1000

# Words that chat about anything is full of. They are compared by stem.
_COMMON = word_set("""
    able absolutely actually ago agree almost already alright always amazing another anymore anyone
    anything anyway appreciate around ask away awesome back bad beautiful believe best better big
    bit bye call chance change chat check cheers congrats cool couple course day definitely
    different easy either else end enjoy enough especially even ever every everybody everyone
    everything exactly excited fantastic far favorite favourite fine first fun glad gonna good
    gorgeous gotta great guess guy haha happen happy hard hello help hey hmm hope hour however huge
    idea important incredible inspiring instead interesting kind kinda last lately later least less
    let life like little lol long look lot love luck many matter may maybe mind minute moment month
    morning much need never new next nice night nope nothing now often okay old omg one part people
    perfect please pretty probably proud put quite rather ready real really recently remember
    right seem share since someone something sometimes soon sorry sound special start still stuff
    super support sure talk thank thing though three time today together tomorrow tonight totally
    tough try two use usually wait wanna want way week well whatever whether will wish without
    wonderful wow yeah year yep yes yesterday yet yup
    become begin bring come feel find get give go hear hold keep know leave make mean say see send
    show take tell think understand
    una uno los las del que por para con como pero muy esta este hay gracias hola tengo cuando
    les des une est pas pour dans avec mais sur qui vous nous elle suis tout merci bonjour
    der die das und ist nicht ich ein eine einen den dem mit auf fur auch aber wir sie hat habe noch
    che non per sono della uma nao com mais voce het een van dat niet voor
    что это как так все она они мне меня тебя был была для еще уже или если когда только привет
""")
_DULL = {terms.terms(word)[0] for word in _COMMON}
_NOT_PROSE = re.compile(r"(?<!\S)\S*(?:@|://)\S*")
_WORD = re.compile(
    r"[ァ-ー]{3,}|[一-鿿]{2}|[^\W\d_぀-鿿][^\s!-&(-@\[-`{-~‐-‧　-鿿\U0001f000-\U0001faff]{2,29}"
)
_BEFORE_NOUN = word_set("a an the my your our his her their this that some new of about for")


def keywords(text: str) -> list[str]:
    """The words of one text that may be topics: those that look like nouns first."""
    text = text[:_LONGEST_TEXT]
    people = " ".join(name for kind, name in names(text) if kind == "person")
    text, addressed = lower(text), lower(people).split()
    if "@" in text or "://" in text:
        text = _NOT_PROSE.sub(" ", text)
    likely: list[str] = []
    others: list[str] = []
    after_article = False
    for chunk in text.split():
        (likely if after_article else others).extend(_candidates[chunk])
        after_article = chunk in _BEFORE_NOUN
    return [word for word in dict.fromkeys(likely + others) if word not in addressed][
        :_MOST_KEYWORDS
    ]


def topics(texts: Sequence[str], limit: int = 5) -> list[str]:
    """What some messages are about, the commonest first."""
    return commonest(map(keywords, texts), limit)


def commonest(lists: Iterable[Sequence[str]], limit: int) -> list[str]:
    """Keywords count by stem, and for more at the head of their list."""
    weights: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for words in lists:
        for place, word in enumerate(words):
            weights[spellings.setdefault(stem(word), word)] += 2 * _MOST_KEYWORDS - place
    return [word for word, _ in weights.most_common(limit)]


def _stem(word: str) -> str:
    return " ".join(term for term in terms.terms(word) if terms.kind(term) is terms.Kind.WORD)


def _topic_words(chunk: str) -> list[str]:
    words = (word.removesuffix("'s").rstrip("'") for word in _WORD.findall(chunk))
    return [
        word
        for word in words
        if word not in STOP_WORDS and "'" not in word and stem(word) and stem(word) not in _DULL
    ]


stem = WordMemo(_stem).__getitem__
_candidates = WordMemo(_topic_words)
