"""What must come first, with the real embedder and before anything is embedded."""

from datetime import timedelta

import pytest

from backscroll import Message
from tests.recall.chats import START, chat, ids


@pytest.fixture(params=["embedded", "unembedded"])
def first(request, sqlite_memory):
    def first(query, *lines, **options):
        sqlite_memory.add_many(chat(*lines))
        if request.param == "embedded":
            sqlite_memory.index()
        return ids(sqlite_memory.search(query, conversation="chat", **options))[0]

    return first


@pytest.mark.parametrize(
    ("query", "wanted", "rival"),
    [
        ("Whose phone number is 4155550132?", "(415) 555-0132", "My phone number is 415-555-0199."),
        ("what happened to order ORD-22917", "ord22917 refunded", "My order ORD-22918 came today."),
        ("mail from kim.lee@example.org", "cc kim.lee@example.org", "I got mail from Kim Lee."),
        ("error 502", "502 from the gateway", "I had an error yesterday, error 404."),
        ("who writes C++ code?", "C++, sadly", "I write C code and C# code every day."),
    ],
)
def test_exact_things_win(first, query, wanted, rival):
    assert first(query, ("bot", wanted, "assistant"), ("ana", rival), ("bo", rival)) == "line-0"


def test_a_rare_word_beats_livelier_neighbours(first):
    assert first("zanzibar", ("bot", "zanzibar?", "assistant")) == "line-0"


@pytest.mark.parametrize(
    "query",
    [
        "Which laptop did you recommend?",
        "What laptop did the assistant suggest?",
        "What was your advice on a laptop?",
        "What did ada say about a laptop?",
    ],
)
def test_what_the_assistant_said_is_found_when_asked_for(first, query):
    asked = ("ana", "I need a new laptop for my job, mine broke last week.")
    answered = ("ada", "The Corvid 14 is the best laptop at that price.", "assistant")
    assert first(query, answered, asked) == "line-0"


@pytest.mark.parametrize("names", [("Ana Silva", "Ana Costa"), ("dana_k", "dana_m")])
def test_a_full_name_tells_namesakes_apart(first, names):
    lines = [(names[0], "budget looks tight"), (names[1], "I think the budget is fine.")]
    assert first(f"What did {names[0]} say about the budget?", *lines) == "line-0"


def test_a_date_before_the_chat_began_is_a_keyword(first):
    lines = [("ana", "In 2019 we holidayed in Peru."), ("ana", "I went on holiday in 2021.")]
    assert first("Where did Ana go on holiday in 2019?", *lines) == "line-0"


def test_the_old_fact_comes_first_when_asked_for(first):
    lines = [("ana", "The launch is on the 3rd."), ("ana", "The launch was moved to the 9th.")]
    assert first("When was the launch originally?", *lines) == "line-0"


def test_a_named_speaker_comes_first(first):
    lines = [("ana", "I am allergic to peanuts."), ("bo", "I am allergic to shellfish.")]
    assert first("What is Ana allergic to?", *lines) == "line-0"


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("When is Bo's birthday?", "Bo's birthday is on the 12th, don't forget."),
        ("Where did Bo move to?", "Bo moved to Lisbon."),
        ("What did Ana say about Bo?", "Bo seems overworked."),
    ],
)
def test_what_others_say_of_a_member_is_found(first, query, said):
    assert first(query, ("ana", said)) == "line-0"


@pytest.mark.parametrize(("asker", "line"), [("ana", "line-0"), ("bo", "line-1")])
def test_my_means_the_asker(first, asker, line):
    lines = [("ana", "My locker is number 41."), ("bo", "My locker is number 87.")]
    assert first("Which locker is mine?", *lines, user=asker) == line


@pytest.mark.parametrize(
    "query", ["What is the wifi password?", "What's the current wifi password?"]
)
def test_a_changed_fact_comes_before_the_old_one(first, query):
    old, new = "The wifi password is tulip.", "The wifi password is now marigold."
    assert first(query, ("ana", old), ("ana", new)) == "line-1"


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("¿Dónde están las llaves?", "Dejé la llave debajo del felpudo."),
        ("Wer hat die Häuser verkauft?", "Das Haus verkaufen wir im Herbst."),
        ("Где купили машину?", "Машина куплена в Казани."),
        ("会议室在哪里", "明天的会议室改到三楼了"),
        ("パスポートはどこ", "パスポートを引き出しに入れました"),
        ("أين المفتاح", "وضعت مفتاح البيت في الدرج"),
    ],
)
def test_other_languages(first, query, said):
    assert first(query, ("ana", said)) == "line-0"


@pytest.mark.parametrize(
    ("query", "line"),
    [("the dentist on 1 March 2024", "line-0"), ("the dentist last week", "line-1")],
)
def test_dates_in_the_question_count(first, query, line):
    lines = [("ana", "The dentist said all is well.")] * 3
    assert first(query, *lines, now=START + timedelta(days=18)) == line


def test_an_answer_is_found_by_its_question(sqlite_memory):
    messages = chat(("ana", "What is the name of your dog, Bo?"))
    answer = Message(text="Biscuit!", conversation="chat", sender="bo", sent_at=messages[6].sent_at)
    sqlite_memory.add_many([*messages, answer])
    sqlite_memory.index()
    assert answer.id in ids(sqlite_memory.search("name of Bo's dog", conversation="chat", limit=2))


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("Does anybody have a pet?", "The puppy chewed the sofa."),
        ("billing problem", "The card was charged twice for one invoice."),
        ("vehicle trouble", "car won't start"),
    ],
)
def test_meaning_finds_what_shares_no_word(sqlite_memory, query, said):
    sqlite_memory.add_many(chat(("ana", said)))
    sqlite_memory.index()
    assert ids(sqlite_memory.search(query, conversation="chat"))[0] == "line-0"


def test_an_unembedded_message_does_not_sink_among_embedded_ones(sqlite_memory):
    sqlite_memory.add_many(chat(("bo", "I lost my house key last week.")))
    sqlite_memory.index()
    new = sqlite_memory.add("The spare key is under the gnome.", conversation="chat", sender="cy")
    best = sqlite_memory.search("Where is the spare key?", conversation="chat")[0]
    assert (best.message.id, best.similarity) == (new.id, None)


def test_a_needle_in_a_megabyte(sqlite_memory):
    hay = "The committee reviewed the quarterly figures without comment. " * 8_500
    sqlite_memory.add_many(chat(("ana", f"{hay}The vault opens with the word periwinkle. {hay}")))
    best = sqlite_memory.search("Which word opens the vault?", conversation="chat")[0]
    assert best.message.id == "line-0"
    assert "periwinkle" in best.excerpt
    assert len(best.excerpt) < 1000
