"""Small talk, follow-ups, English and encodings."""

import io

import pytest

from backscroll.text.decoding import open_text
from backscroll.text.followups import is_follow_up
from backscroll.text.language import is_english
from backscroll.text.smalltalk import is_small_talk


@pytest.mark.parametrize(
    "text",
    [
        "Hi there!",
        "heyyy",
        "Thanks so much 🙏",
        "ok, sounds good",
        "hahaha",
        "👍",
        "¡Gracias!",
        "谢谢",
    ],
)
def test_small_talk(text):
    assert is_small_talk(text)


@pytest.mark.parametrize(
    "text",
    [
        "hi, what was my order number?",
        "who am I?",
        "ok 4471",
        "thanks Ana",
        "nambari yangu ni ipi",
        "ስልክ ቁጥሬ ስንት ነው",
        "猫",
        "good night " * 10 + "x",
        "ha" * 55 + "x",
    ],
)
def test_anything_else_is_not_small_talk(text):
    assert not is_small_talk(text)


@pytest.mark.parametrize(
    "text", ["and when was that?", "Why?", "how much did it cost?", "what about Bo?", "¿y cuándo?"]
)
def test_follow_ups(text):
    assert is_follow_up(text)


@pytest.mark.parametrize(
    "text",
    [
        "水管工呢？",
        "配管工は？",
        "Wann war das?",
        "Wie heißt er?",
        "Quand vient-il ?",
        "Quando ele chega?",
        "और प्लंबर का नंबर?",
        "وماذا عن السباك؟",
    ],
)
def test_follow_ups_in_other_languages(text):
    assert is_follow_up(text)


@pytest.mark.parametrize(
    "text",
    [
        "When did Ana sell her car?",
        "what is the wifi password?",
        "is there a spare key?",
        "What is anemia?",
        "Wie lautet das Passwort?",
        "Y a-t-il une clé ?",
        "Hvor er nøglen?",
        "家賃はいくらですか？",
        "thanks",
    ],
)
def test_questions_that_stand_alone(text):
    assert not is_follow_up(text)


def test_tells_english_from_other_languages():
    assert is_english(["did you see the café?", "lol", "yes, it's closed"])
    assert not is_english(["no sé a qué hora me llama", "vale"])
    assert not is_english(["was hast du in Berlin gemacht?"])
    assert not is_english(["我昨天去了图书馆", "the end"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_reads_files_as_people_save_them(encoding):
    text = "Zoë said “à bientôt” – it costs £5\nseñor\n"
    assert open_text(io.BytesIO(text.replace("\n", "\r\n").encode(encoding))).read() == text


@pytest.mark.parametrize(
    "text", ["", "a\0b é", "plain\n" * 700_000 + "é", "a" + "мир" * 700_000], ids=len
)
def test_valid_utf8_is_read_as_utf8(text):
    assert open_text(io.BytesIO(text.encode())).read() == text
