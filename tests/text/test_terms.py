import pytest
from hypothesis import given
from hypothesis import strategies as st

from backscroll.text.terms import KIND_SHIFT, Kind, kind, term_id, term_ids, terms

# A query, a message that has it in another form, and a message of that language that does not.
INFLECTED = [
    ("buying bicycles", "I bought a bicycle", "the kettle leaks"),
    ("child", "the children are asleep", "the cat is asleep"),
    ("Ana", "that is ANA’S coat", "that is a coat"),
    ("cafe", "on se voit au Café", "on se voit demain"),
    ("hôtels", "près de l'hotel", "près de la gare"),
    ("canciones", "una canción bonita", "una casa bonita"),
    ("comprar", "lo compramos ayer", "lo vendimos ayer"),
    ("viagens", "a viagem foi longa", "a noite foi longa"),
    ("libro", "ho letto due libri", "ho visto due film"),
    ("Haus", "die alten Häuser", "die alten Wagen"),
    ("kaufen", "ich habe es gekauft", "ich habe es verloren"),
    ("Mueller", "Frau Müller", "Frau Weber"),
    ("STRASSE", "in der Straße", "in der Küche"),
    ("fiets", "twee fietsen", "twee boten"),
    ("bil", "bilarna står där", "husen står där"),
    ("książka", "nie mam ksiazki", "nie mam czasu"),
    ("talo", "asun talossa", "asun metsässä"),
    ("kitap", "kitaplarımı aldım", "kalemi aldım"),
    ("istanbul", "İSTANBUL'da", "Ankara'da"),
    ("beli", "saya membeli sepatu", "saya menjual sepatu"),
    ("da nang", "tôi ở Đà Nẵng", "tôi ở Huế"),
    ("книга", "с этими КНИГАМИ", "с этими людьми"),
    ("елка", "под ёлкой", "под столом"),
    ("квиток", "без квитка", "без грошей"),
    ("ανθρωπος", "των ΑΝΘΡΏΠΩΝ", "των παιδιών"),
    ("كتاب", "قرأت والكِتَاب", "قرأت الجريدة"),
    ("سيارة", "عندي سيارات", "عندي بيت"),
    ("کتاب", "کتاب‌های من", "خانه من"),
    ("ספר", "קראתי את הספרים", "קראתי עיתון"),
    ("किताब", "मेरी किताबें", "मेरा घर"),
    ("लड़का", "दो लड़कों ने", "दो औरतों ने"),
    ("বাড়ি", "আমি বাড়িতে আছি", "আমি স্কুলে আছি"),
    ("புத்தகம்", "என் புத்தகங்கள்", "என் வீடு"),
    ("图书馆", "我昨天去了图书馆看书", "我昨天去了超市"),
    ("猫", "我家的猫生病了", "我家的狗生病了"),
    ("食べる", "寿司を食べました", "寿司を作りました"),
    ("ｶﾒﾗ", "新しいカメラを買った", "新しい靴を買った"),
    ("iphone", "我的iPhone坏了", "我的电脑坏了"),
    ("학교", "학교에서 만났어요", "공원에서 만났어요"),
    ("집", "집에 가요", "산에 가요"),
    ("โรงเรียน", "ฉันไปโรงเรียนทุกวัน", "ฉันชอบแมว"),
]


def shared(query, text):
    return set(terms(query)) & set(terms(text))


def exact(text):
    return {term for term in terms(text) if kind(term) is Kind.EXACT}


@pytest.mark.parametrize(("query", "text", "other"), INFLECTED)
def test_a_word_finds_its_other_forms(query, text, other):
    assert shared(query, text)
    assert not shared(query, other)


@pytest.mark.parametrize(
    "spellings",
    [
        ["+1 (415) 555-0132", "4155550132", "415.555.0132", "555-0132", "415 555 0132"],
        ["+44 (0)20 7946 0958", "020 7946 0958", "00442079460958", "０２０－７９４６－０９５８"],
        ["+33 6 39 98 12 34", "06.39.98.12.34", "0639981234", "٠٦٣٩٩٨١٢٣٤"],
        ["415-555-0132 24 hours a day", "room 12 415-555-0132", "电话4155550132谢谢"],
        ["ORD-88231", "ord88231", "#88231", "ORD 88231"],
        ["AB-12-C9", "ab12c9"],
        ["Ana.Silva@example.com", "<ana.silva@example.com>,", "mailto:ana.silva@example.com"],
        ["C++", "(c++)", "C++17"],
        ["10.0.3.17", "at 10.0.3.17.", "10.0.3.17:8080"],
    ],
)
def test_an_identifier_is_exact_however_it_is_written(spellings):
    for one in spellings:
        for another in spellings:
            assert exact(one) & exact(another), (one, another)


@pytest.mark.parametrize(
    ("query", "near_miss"),
    [
        ("415-555-0132", "415-555-0133"),
        ("415-555-0132", "212-555-0132"),
        ("C++", "C# and C"),
        ("ORD-88231", "INV-88231"),
        ("ana@example.com", "diana@example.com"),
    ],
)
def test_a_near_miss_lacks_an_exact_term(query, near_miss):
    assert exact(query) - exact(near_miss)


@pytest.mark.parametrize(
    "text",
    ["in 2023", "the 21st at 9:30am", "a 3-day trip", "it cost 1,200 or 15000", "the 1990s", "mp3"],
)
def test_everyday_figures_are_not_identifiers(text):
    assert terms(text)
    assert not exact(text)


def test_function_words_give_no_terms():
    assert terms("What was it that I'd been doing? It isn't.") == []


@given(st.text() | st.text("0123456789 +-().@ab'#é猫\ud83d"))
def test_ids_are_those_of_the_terms_and_tell_their_kind(text):
    found = terms(text)
    assert list(term_ids(text)) == [term_id(term) for term in found]
    assert [id >> KIND_SHIFT for id in term_ids(text)] == [kind(term) for term in found]
