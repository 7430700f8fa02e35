"""CSV and JSON Lines."""

import json
from datetime import UTC, datetime

import pytest

from backscroll.errors import InputError

CLEAN = 'conversation,id,sender,sent_at,text\nhelp,7,Zoë,2024-03-25T14:05:00Z,"olá, ""tu"""\n'
ROW = {"conversation": "help", "id": "7", "sender": "Zoë", "sent_at": "2024-03-25T14:05:00Z"}
ROW |= {"text": 'olá, "tu"'}
LINE = json.dumps(ROW, ensure_ascii=False) + "\n"
WHEN = datetime(2024, 3, 25, 14, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace(",", ";").replace("olá;", "olá,"),
        CLEAN.replace(",", "\t").replace("olá\t", "olá,"),
        CLEAN.replace("sent_at", " Sent At").replace("text", "TEXT").replace(",7,", ",7.0,"),
        "Support chat, March\n\n" + CLEAN.replace("\n", "\n,,,,\n\n"),
        LINE,
        LINE.encode("utf-16"),
        "My chat\n\n" + LINE.replace('"text"', '"Text"') + "\n// end\n",
        [ROW | {"id": 7}],
    ],
)
def test_files_as_people_save_them(load, stored, content):
    report = load(content)
    [m] = stored()
    assert (m.conversation, m.id, m.sender, m.text) == ("help", "7", "Zoë", 'olá, "tu"')
    assert (m.sent_at, m.metadata, report.skipped) == (WHEN, {}, {})


@pytest.mark.parametrize(
    "time",
    [
        "2024-03-25 15:05:00+01",
        "25/03/2024 14:05",
        "3/25/24 2:05 PM",
        "25.03.2024, 14.05",
        "2024/03/25 14:05",
        "2024-03-25 14.05",
        "March 25th, 2024 at 2:05pm",
        "25-Mar-2024 14:05",
        "Mon, 25 Mar 2024 10:05:00 EDT",
        "Mon Mar 25 2024 16:05:00 GMT+0200 (Eastern European Standard Time)",
        "25. März 2024, 14:05 Uhr",
        "25 de marzo de 2024, 2:05 p. m.",
        "mar. 25 mars 2024 à 14:05",
        "25 марта 2024 г., 14:05",
        "25 mrt 2024 15:05 +01:00",
        "25 maaliskuuta 2024 klo 14.05",
        "2024. március 25. 14:05",
        "2024年3月25日 下午2:05",
        "25.03.2024 14:05 Uhr",
        "25-Mär-24 14:05",
        "1711375500",
        "1711375500000",
        "20240325140500",
        "45376.586805556",
    ],
)
def test_spellings_of_a_time(load, stored, time):
    load(f'sender,time,text\na,"{time}",hi\n')
    assert stored()[0].sent_at == WHEN


@pytest.mark.parametrize("time", ["14:05", "March 25", "soon", "31/02/2024", "12"])
def test_a_time_is_never_made_up(load, time):
    report = load(f"sender,time,text\na,{time},hi\n")
    assert report.added == 0
    assert "line 2" in report.problems[0]


@pytest.mark.parametrize(
    ("dates", "order", "first"),
    [
        (["03/04/2024"], "mdy", "2024-03-04"),
        (["03/04/2024", "25/04/2024", "26/04/2024", "04/27/2024"], "dmy", "2024-04-03"),
        (["24-03-05", "24-03-09"], "ymd", "2024-03-05"),
    ],
)
def test_ambiguous_dates_need_the_flag(load, stored, dates, order, first):
    table = "sender,date,text\n" + "".join(f"a,{date},hi\n" for date in dates)
    with pytest.raises(InputError, match=f"line 2.*--date-order {order}"):
        load(table)
    load(table, date_order=order)
    assert f"{stored()[0].sent_at:%F}" == first


def test_one_impossible_date_does_not_turn_the_others_round(load, stored):
    report = load("sender,date,text\na,15/02/24,x\na,16/02/24,y\na,31/02/24,z\n")
    assert [f"{m.sent_at:%F}" for m in stored()] == ["2024-02-15", "2024-02-16"]
    assert "line 4" in report.problems[0]


def test_a_dump_with_its_own_column_names(load, stored):
    table = "who,Date,Time,words,plan\n12,2024-03-25,15:05,hi,gold\n"
    with pytest.raises(InputError, match=r"'words'.*--map text="):
        load(table)
    with pytest.raises(InputError, match="no column 'nope'"):
        load(table, columns={"text": "words", "sender": "nope"})
    load(table, columns={"text": "words", "sender": "who"}, timezone="Europe/Rome")
    [m] = stored()
    assert (m.sender, m.text, m.sent_at, m.metadata) == ("12", "hi", WHEN, {"plan": "gold"})


def test_nested_json(load, stored):
    load([{"author": {"id": 4, "name": "Zoë"}, "content": "hi", "metadata": {"a": [1]}}])
    [m] = stored()
    assert (m.sender, m.name, m.metadata) == ("4", "Zoë", {"a": [1]})


def test_rows_without_ids_or_a_conversation(load, sqlite_memory):
    rows = ["sender,date,text", "a,2024-03-25,ok", "b,2024-03-25,ok", "a,2024-03-25,ok"]
    assert load("\n".join(rows[:3]), "one.csv").added == 2
    sqlite_memory.link_user("a", to="anna")
    assert load("\n".join(rows), "two.csv").added == 1
    assert load("sender,date,text\na,2024-03-25,other chat", "one.csv").added == 1
    assert len(sqlite_memory.conversations()) == 2


def test_bad_rows_are_reported_and_the_rest_is_kept(load, texts):
    rows = [
        ROW,
        ROW | {"id": ""},
        ROW | {"text": "other"},
        ROW | {"id": 8, "text": "x" * 2_000_001},
    ]
    report = load("".join(json.dumps(row) + "\n" for row in rows) + LINE[:30])
    assert texts() == [ROW["text"]]
    causes = [
        "line 2: The message id is empty",
        "line 4: The message is over",
        "line 5: The line is cut",
    ]
    assert all(cause in " ".join(report.problems) for cause in [*causes, "'7' in 'help'"])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("help,8,a,2024-03-25,one, two\n", "more cells"),
        ("help,8,a", "cut"),
        ('help,8,a,,"op', "cut"),
    ],
)
def test_a_broken_csv_row_is_not_misread(load, row, cause):
    report = load(CLEAN + row)
    assert report.added == 1
    assert "line 3" in report.problems[0]
    assert cause in report.problems[0]


def test_a_csv_row_that_resembles_whatsapp_is_still_csv(load, texts):
    load("time,sender,text\n25/06/2023 10:00,ana,Note: a - b\n")
    assert texts() == ["Note: a - b"]


def test_a_row_without_a_time_stays_in_its_place(load, texts):
    report = load("sender,date,text\na,2024-03-25,one\na,,two\na,2024-03-26,three\n")
    assert texts() == ["one", "two", "three"]
    assert "--map sent_at" in " ".join(report.notes)


def test_the_time_is_found_under_an_unknown_heading(load, stored):
    table = "Autor;Geburtstag;Gesendet;Nachricht\na;01.02.1990;25.03.2024 14:05;hi\n"
    report = load(table, columns={"text": "Nachricht", "sender": "Autor"})
    assert stored()[0].sent_at == WHEN
    assert any("'Gesendet'" in note for note in report.notes)


def test_a_short_date_with_dashes_is_named_as_an_assumption(load):
    report = load("sender,time,text\na,24-03-25 14:05,hi\n")
    assert any("as 2025-03-24" in note and "--date-order" in note for note in report.notes)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Schöne Grüße aus München"),
        ("cp1250", "Dziękuję, będę później w środę"),
        ("cp1254", "Teşekkürler, yarın görüşürüz"),
        ("cp1255", "תודה רבה, נתראה מחר"),
    ],
)
def test_a_spreadsheets_code_page_is_read_and_named(load, texts, encoding, text):
    report = load(f"sender;text\nana;{text}\n".encode(encoding))
    assert texts() == [text]
    assert any(encoding[2:] in note for note in report.notes)
