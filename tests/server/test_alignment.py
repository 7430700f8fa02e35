"""Resent histories against a small model of the log."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backscroll.server.proxy.alignment import Turn, align
from backscroll.store.turns import StoredTurn


class Log:
    def __init__(self, one_chat=True, restarting=True):
        self.rows, self.hashes, self.one_chat, self.restarting = [], {}, one_chat, restarting

    def send(self, *texts):
        turns = [Turn("assistant" if text.startswith("a") else "user", text) for text in texts]
        steps = align(turns, self.rows, self.hashes, one_chat=self.one_chat)
        for step in steps if any(step.state == "new" for step in steps) else ():
            if step.state in ("new", "unknown"):
                words = (step.turn.role, step.turn.text) if step.state == "new" else ()
                self.rows.append(StoredTurn(step.id, step.parent, *words))
                if not self.restarting:
                    self.hashes[step.id] = hash(step.turn)

    def erase(self, *texts):
        self.rows = [StoredTurn(r.id, r.parent) if r.text in texts else r for r in self.rows]

    @property
    def texts(self):
        return [row.text for row in self.rows if row.text]


def test_saying_the_same_again_is_a_new_message():
    log = Log()
    for length in range(1, 6):
        log.send(*["yes", "aha", "yes", "aha", "yes"][:length])
    assert log.texts == ["yes", "aha", "yes", "aha", "yes"]


def test_an_edit_starts_a_branch():
    log = Log()
    log.send("u1", "a1", "u2", "a2")
    log.send("u1", "a1", "u2 edited")
    log.send("u1", "a1", "u2", "a2", "u3")
    assert log.texts == ["u1", "a1", "u2", "a2", "u2 edited", "u3"]


def test_other_words_in_an_erased_place_are_stored_while_they_can_be_told_apart():
    log = Log(restarting=False)
    log.send("u1", "a1", "u2")
    log.erase("u2")
    log.send("u1", "a1", "u2 reworded")
    log.send("u1", "a1", "u2")
    assert log.texts == ["u1", "a1", "u2 reworded"]


def test_an_erased_opening_does_not_block_other_unnamed_chats():
    log = Log(one_chat=False)
    log.send("u1", "a1")
    log.erase("u1", "a1")
    log.send("u1", "a1", "u2")
    log.send("v1")
    assert log.texts == ["u2", "v1"]


@given(
    st.lists(st.tuples(st.sampled_from(["say", "say", "regenerate", "erase"]), st.integers(0, 9)))
)
@pytest.mark.parametrize(("one_chat", "restarting"), [(True, True), (True, False), (False, False)])
def test_each_turn_is_stored_once_and_stays_erased(one_chat, restarting, actions):
    log, chat, expected = Log(one_chat, restarting), [], []
    for n, (action, choice) in enumerate(actions):
        if action == "erase" and chat:
            text = chat[choice % len(chat)]
            log.erase(text)
            expected = [kept for kept in expected if kept != text]
        elif action == "regenerate" and chat:
            log.send(*chat[:-1])
        else:
            log.send(*chat, f"u{n}")
            log.send(*chat, f"u{n}", f"a{n}")
            chat += [f"u{n}", f"a{n}"]
            expected += chat[-2:]
        assert log.texts == expected


def test_a_reply_that_was_also_given_elsewhere_does_not_hide_an_erased_turn():
    log, chat = Log(restarting=False), ["u1", "aha", "u2", "aha", "u3"]
    log.send(*chat)
    log.rows[2:] = [StoredTurn(row.id, row.parent) for row in log.rows[2:]]
    log.send(*chat)
    assert log.texts == ["u1", "aha"]


def test_an_erased_turn_is_known_in_a_history_that_was_cut_off():
    log, chat = Log(restarting=False), ["u1", "a1", "u2", "a2", "u3"]
    log.send(*chat)
    log.erase(*chat)
    log.send(*chat[2:])
    assert log.texts == []


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["say", "agree", "stop", "regenerate", "erase", "restart"]),
            st.integers(0, 9),
        ),
        min_size=8,
    )
)
def test_no_question_returns_among_stopped_and_repeated_replies(actions):
    log, chat, erased = Log(restarting=False), [], set()
    for n, (action, choice) in enumerate(actions):
        if action == "restart":
            log.hashes.clear()
        elif action == "erase" and chat:
            erased.add(question := chat[choice * 2 % len(chat)])
            gone = {row.id for row in log.rows if row.text == question}
            gone |= {row.id for row in log.rows if row.parent in gone}
            log.rows = [StoredTurn(r.id, r.parent) if r.id in gone else r for r in log.rows]
        elif action == "regenerate" and chat:
            log.send(*chat[: choice * 2 % len(chat) + 1])
        else:
            log.send(*chat, f"u{n}")
            chat += [f"u{n}", "aha" if action == "agree" else f"a{n}"]
            if action != "stop":
                log.send(*chat)
        asked = [text for text in log.texts if text.startswith("u")]
        assert asked == [text for text in chat[::2] if text not in erased]


@given(window=st.integers(3, 7), erased=st.integers(0, 9), one_chat=st.booleans())
def test_a_client_may_cut_off_the_beginning(window, erased, one_chat):
    log, chat = Log(one_chat), []
    for n in range(16):
        chat.append(f"{'ua'[n % 2]}{n}")
        log.send(*chat[-window:])
        if n == erased + 1:
            log.erase(chat[erased])
    assert log.texts == chat[:erased] + chat[erased + 1 :]
