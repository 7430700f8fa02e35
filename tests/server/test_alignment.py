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
        for step in align(turns, self.rows, self.hashes, one_chat=self.one_chat):
            if step.state == "new":
                self.rows.append(StoredTurn(step.id, step.parent, step.turn.role, step.turn.text))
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


@given(window=st.integers(3, 7), erased=st.integers(0, 9), one_chat=st.booleans())
def test_a_client_may_cut_off_the_beginning(window, erased, one_chat):
    log, chat = Log(one_chat), []
    for n in range(16):
        chat.append(f"{'ua'[n % 2]}{n}")
        log.send(*chat[-window:])
        if n == erased + 1:
            log.erase(chat[erased])
    assert log.texts == chat[:erased] + chat[erased + 1 :]
