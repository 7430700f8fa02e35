from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backscroll import Memory
from backscroll.errors import InputError
from backscroll.importers import import_files

MARK = "\u200e"


def chat(*lines):
    """Each line is `minute Name: text`."""
    split = (line.split(" ", 1) for line in lines)
    return "".join(f"25/06/2023, 10:{int(minute):02} - {rest}\n" for minute, rest in split)


@pytest.mark.parametrize(
    "stamp",
    [
        "25/06/2023, 21:05 - ",
        "6/25/23, 9:05\u202fPM - ",
        "25/6/23, 9:05 p.\xa0m. - ",
        "25.06.23, 9:05 nachm. - ",
        "25/06/23, 9:05 in the evening - ",
        "25/06/2023 9:05 da noite - ",
        "25-06-2023 21:05 - ",
        "25.6.2023 klo 21.05 - ",
        "25.06.23 г., 21:05 ч. - ",
        "2023-06-25, 21 h 05 - ",
        "2023/6/25 晚上9:05 - ",
        "2023. 6. 25. 오후 9:05 - ",
        "25/6/66 21:05 - ",
        "۱۴۰۲/۴/۴،\u200f ۲۱:۰۵ - ",
        "٢٥\u200f/٦\u200f/٢٠٢٣، ٩:٠٥ م - ",
        "[25/06/2023, 21:05:00] ",
        "\ufeff[\ufeff25.06.23, 21.05.00] ",
        "[21:05:00, 25/6/23] ",
        "[25/6/2566 BE, 21:05:00] ",
        "[R5/06/25 21:05:00] ",
        "[6/25/R5, 21:05:00] ",
        "25/06/2023, 21:05:00: ",
        "Jun 25, 2023, 9:05 PM - ",
        "25 de junio de 2023 21:05 - ",
        "25.06.2023 ÖS 9:05 - ",
        "25/6/23, रात 9:05 - ",
        "2023년 6월 25일 밤 9:05 - ",
    ],
)
def test_every_locale_gives_the_same_message(load, stored, stamp):
    load(f"{stamp}Noor: the key: under the mat\r\nor the pot\r\n")
    [message] = stored()
    assert (message.sender, message.name) == ("whatsapp:Noor", "Noor")
    assert message.text == "the key: under the mat\nor the pot"
    assert message.sent_at == datetime(2023, 6, 25, 21, 5, tzinfo=UTC)


def test_twelve_o_clock(load, stored):
    load("6/25/23, 12:05 AM - Noor: a\n6/25/23, 12:05 PM - Noor: b\n", timezone="Asia/Tokyo")
    assert [f"{m.sent_at:%d %H}" for m in stored()] == ["24 15", "25 03"]


def test_unknown_words_beside_the_time_are_reported(load):
    report = load("25/06/23, 9:05 blorp - Noor: hi\n")
    assert report.added == 0
    assert "line 1: 'blorp'" in report.problems[0]


@pytest.mark.parametrize(
    ("dates", "first"),
    [
        (["03/04/23", "03/25/23"], "2023-03-04"),
        (["03/04/23", "25/04/23"], "2023-04-03"),
        (["09/04/23", "02/05/23"], "2023-04-09"),
        (["03.04.23"], "2023-04-03"),
        (["03/03/23"], "2023-03-03"),
        (["23/04/25", "23/04/28", "23/05/02"], "2023-04-25"),
    ],
)
def test_the_whole_file_settles_the_date_order(load, stored, dates, first):
    load("".join(f"{date}, 10:00 - Noor: hi\n" for date in dates))
    assert f"{stored()[0].sent_at:%F}" == first


def test_ambiguous_dates_need_the_flag(load, stored):
    text = "03/03/23, 10:00 - Noor: a\n03/04/23, 10:00 - Noor: b\n"
    with pytest.raises(InputError, match=r"line 2.*03/04/23.*--date-order"):
        load(text)
    assert stored() == []
    load(text, date_order="mdy")
    assert f"{stored()[1].sent_at:%F}" == "2023-03-04"


def test_android_keeps_only_what_people_wrote(load, texts):
    report = load(
        chat(
            "1 Noor added Pim",
            '1 Noor changed the subject to "Trip: Oslo"',
            "2 Noor: <Multimedia omitido>",
            "2 Noor: IMG-20230625-WA0007.jpg (bijlage)\nthe harbour",
            "3 Pim: This message was deleted",
            "4 Pim: <blink>",
            "5 Pim: see plan.txt (the new one) <This message was edited>",
            "6 Pim: agenda\n26/06/2023 dinner 19:00 - Noor: books",
        )
    )
    assert texts() == [
        "the harbour",
        "<blink>",
        "see plan.txt (the new one)",
        "agenda\n26/06/2023 dinner 19:00 - Noor: books",
    ]
    assert report.skipped == {"service rows": 2, "without text": 1, "deleted by the sender": 1}


def test_ios_marks_its_own_words_in_any_language(load, stored):
    stamp = "[25/06/2023, 10:00:00]"
    lines = [
        f"{stamp} Reissu: {MARK}Noor loi ryhmän",
        f"{MARK}{stamp} Noor: {MARK}kuva jätetty pois",
        f"{MARK}{stamp} Noor: satama {MARK}<liite: 0001-PHOTO.jpg>",
        f"{MARK}{stamp} Noor: lippu.pdf • {MARK}1 sivu {MARK}asiakirja jätetty pois",
        f"{stamp} ~\u202fPim: hei",
    ]
    report = load({"_chat.txt": "\r\n".join(lines), "a.jpg": b"\xff"}, "WhatsApp Chat - Reissu.zip")
    assert [(m.name, m.text) for m in stored()] == [("Noor", "satama"), ("Pim", "hei")]
    assert list(report.conversations.values()) == ["Reissu"]


def test_a_longer_export_under_another_name_adds_only_what_is_new(load, texts):
    lines = ["1 Noor: ok", "1 Pim: fine", "1 Noor: ok", "1 Noor: ok", "2 Pim: bye"]
    first = load(chat(*lines[:3]), "a.txt")
    second = load(chat(*lines), "b.txt", timezone="Europe/Oslo")
    assert (first.added, second.added, second.existing) == (3, 2, 3)
    assert sorted(texts()) == ["bye", "fine", "ok", "ok", "ok"]


def test_an_export_that_starts_in_mid_minute_loses_and_repeats_nothing(load, texts):
    lines = ["1 Noor: a", "1 Noor: b", "1 Pim: c", "1 Noor: d", "2 Pim: e"]
    load(chat(*lines[:3]))
    assert load(chat(*lines[1:])).added == 2
    assert load(chat(*lines)).added == 0
    assert texts() == ["a", "b", "c", "d", "e"]


def test_a_later_edit_replaces_the_words(load, texts):
    load(chat("1 Noor: hi", "2 Pim: yo", "3 Noor: at six"))
    report = load(chat("1 Noor: hi", "2 Pim: yo", "3 Noor: at seven <This message was edited>"))
    assert (report.edited, texts()) == (1, ["hi", "yo", "at seven"])


def test_a_renamed_contact_is_the_same_person(load, stored):
    lines = [f"{n} {'Noor' if n % 2 else '+47 555 01'}: line {n}" for n in range(14)]
    load(chat(*lines[:12]))
    assert load(chat(*lines).replace("+47 555 01", "Pim")).added == 2
    assert len({message.sender for message in stored()}) == 2


def test_chats_that_open_with_the_same_broadcast_stay_apart(load, texts):
    for friend in ("Pim", "Quinn", "Pim"):
        load(chat("1 Noor: Happy midsummer", f"1 {friend}: thanks", f"2 {friend}: I am {friend}"))
    assert texts("whatsapp:Pim") == ["Happy midsummer", "thanks", "I am Pim"]
    assert len(texts()) == 6


def test_erased_messages_stay_erased(load, stored, texts, sqlite_memory):
    text = chat("1 Noor: pin 4417", "1 Noor: sorry", "2 Pim: ok")
    load(text)
    secret = stored()[0]
    sqlite_memory.forget_message(secret.id, conversation=secret.conversation)
    assert load(text, dry_run=True).skipped == load(text).skipped == {"erased earlier": 1}
    assert texts() == ["sorry", "ok"]
    sqlite_memory.forget_conversation(secret.conversation)
    load(text)
    assert texts() == []


def talk(minutes):
    return chat(*(f"{n} {('Noor', 'Pim')[n % 2]}: line {n}" for n in minutes))


@pytest.mark.parametrize("minutes", [range(25, 40), range(15), range(50)])
def test_an_erased_chat_does_not_return_by_another_export(load, stored, sqlite_memory, minutes):
    load(talk(range(10, 30)))
    sqlite_memory.forget_conversation(stored()[0].conversation)
    for dry_run in (True, False):
        assert load(talk(minutes), dry_run=dry_run).skipped == {"erased earlier": len(minutes)}
    assert sqlite_memory.conversations() == []
    since = "25/06/2060, 10:00 - Noor: since\n25/06/2060, 10:01 - Pim: then\n"
    for start in (25, 15):
        load(talk(range(start, 50)) + since)
    assert [message.text for message in stored()] == ["since", "then"]


def test_an_erased_chat_takes_no_other_with_it(load, stored, sqlite_memory):
    load(talk(range(10, 30)), private_to="ana")
    sqlite_memory.forget_conversation(stored()[0].conversation)
    assert load(talk(range(12, 30)), private_to="ana").added == 0
    assert load(talk([28, 29, 40, 41]), private_to="ana").added == 4
    assert load(talk(range(12, 30)), private_to="bo").added == 18


def test_a_file_cut_in_a_stamp_is_reported(load):
    with pytest.raises(InputError, match="line 2: The file is cut short"):
        load(chat("1 Noor: hi") + "25/06/2023, 1")


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.integers(1, 3), st.sampled_from("NP"), st.sampled_from("ab")), min_size=1
    ),
    st.lists(st.integers(1, 20), max_size=3),
)
def test_exports_of_any_lengths_add_up_to_the_chat(tmp_path_factory, rows, lengths):
    folder = tmp_path_factory.mktemp("chat")
    lines = [f"{minute} {name}: {text}" for minute, name, text in rows]
    with Memory(folder / "chat.db", worker=False) as memory:
        for length in [*lengths, len(lines)]:
            (folder / "chat.txt").write_text(chat(*lines[:length]))
            import_files(memory, folder / "chat.txt")
        [conversation] = memory.conversations()
        history = memory.history(conversation.id, limit=None)
    assert sorted((m.sent_at.minute, m.name, m.text) for m in history) == sorted(rows)


@pytest.mark.parametrize(
    "phrase",
    [
        "<Ficheiro não revelado>",
        "<미디어 파일 제외됨>",
        "Tämä viesti poistettiin",
        "Usunąłeś tę wiadomość",
        "आपने यह मैसेज डिलीट कर दिया।",
        "این پیام حذف شده است",
        "你删除了这条消息",
        "Cevapsız sesli arama",
        "IMG-20230625-WA0007.jpg（文件附件）",
        "umowa.pdf (załączony plik)",
    ],
)
def test_android_phrases_in_other_languages(load, texts, phrase):
    load(chat(f"1 Noor: {phrase}", "2 Pim: hei <Tätä viestiä muokattiin>"))
    assert texts() == ["hei"]


def test_a_mark_from_a_keyboard_does_not_make_a_notice(load, texts):
    stamp = "[25/06/2023, 10:00:00]"
    load(f"{stamp} Trip: {MARK}Noor created this group\n{stamp} Noor: \u200fנתראה בשש\n")
    assert texts() == ["נתראה בשש"]


@pytest.mark.parametrize("notice", ["Pim left", "Noor eliminó a ~\u202fPim.", "Pim님이 나갔습니다"])
def test_someone_who_left_cannot_read_until_they_write_again(load, texts, notice):
    lines = ["1 Noor: hi", "2 Pim: bye", f"3 {notice}", "3 Noor left", "4 Noor: back"]
    load(chat(*lines[:2]))
    load(chat(*lines))
    assert (len(texts("whatsapp:Noor")), texts("whatsapp:Pim")) == (3, [])


def test_leaving_on_ios(load, texts):
    stamp = "[25/06/2023, 10:00:00]"
    load(f"{stamp} Pim: bye\n{stamp} Pim: {MARK}Pim left\n{stamp} Noor: Noor left\n")
    assert (len(texts("whatsapp:Noor")), texts("whatsapp:Pim")) == (2, [])


def test_a_later_export_finds_the_live_chat_that_it_was_linked_to(load, sqlite_memory):
    lines = [f"{n} {'Noor' if n % 2 else 'Pim'}: line {n}" for n in range(20)]
    [imported] = load(chat(*lines[:8])).conversations
    for n in range(9):
        sqlite_memory.add(f"live {n}", conversation="family", sender="noor")
    sqlite_memory.link_conversation(imported, to="family")
    assert load(chat(*lines[5:])).added == 12
    assert [each.id for each in sqlite_memory.conversations()] == ["family"]


def test_a_date_without_a_year_is_not_taken_for_more_words(load):
    with pytest.raises(InputError, match="line 2: The date has no year"):
        load("Dec 25, 2013, 9:05 PM - Noor: hi\nJan 2, 9:05 PM - Pim: hello\n")
