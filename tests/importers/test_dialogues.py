"""ChatGPT and Claude."""


def node(parent, role, *parts, time=None, **more):
    content = {"content_type": "multimodal_text", "parts": list(parts)}
    message = {"author": {"role": role}, "create_time": time, "content": content} | more
    return {"parent": parent, "message": message}


def chatgpt(id="c1"):
    answer = '\ue200entity\ue202["city","Graz"]\ue201 \ue203is mild.\ue204 \ue200cite\ue202t0\ue201'
    hidden = {"is_visually_hidden_from_conversation": True}
    mapping = {
        "root": {"parent": None, "message": None},
        "context": node("root", "user", "About me", metadata=hidden),
        "draft": node("context", "user", "Grz?", time=1_700_000_001),
        "ask": node("context", "user", {"asset_pointer": "x"}, "Graz?", time=1_700_000_005.5),
        "call": node("ask", "assistant", "search()", recipient="web"),
        "result": node("call", "tool", "18 °C"),
        "answer": node("result", "assistant", answer, time=1_700_000_005.2),
        "thanks": node("answer", "user", "Thanks"),
    }
    return {"title": "Graz", "mapping": mapping, "current_node": "thanks", "conversation_id": id}


def test_chatgpt_keeps_the_branch_on_screen(load, stored):
    report = load([chatgpt()])
    assert [(m.role, m.text) for m in stored()] == [
        ("user", "Graz?"),
        ("assistant", "Graz is mild."),
        ("user", "Thanks"),
    ]
    assert report.skipped == {"hidden or tool steps": 3, "replaced by an edit or a retry": 1}


def test_a_split_archive_with_attachments(load, texts):
    files = {
        "conversations-000.json": [chatgpt("c1")],
        "conversations-001.json": [chatgpt("c2")],
        "user.json": {"id": "u"},
        "upload.csv": "sender,text\na,not a chat\n",
    }
    report = load(files, "export.zip", owner="una")
    assert report.added == len(texts("una")) == 6
    assert "upload.csv" in report.notes[0]


def test_naming_the_owner_later_opens_the_same_messages_to_her(load, texts):
    load(chatgpt())
    report = load(chatgpt(), owner="una")
    assert (report.existing, report.problems, len(texts("una"))) == (3, [], 3)


def test_claude(load, stored):
    blocks = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Blue."}]
    rows = [
        {"uuid": "a", "sender": "human", "text": "Colour?", "created_at": "2024-05-01T08:00:00Z"},
        {"uuid": "b", "sender": "assistant", "text": "hm Blue.", "content": blocks},
        {"uuid": "c", "sender": "human", "text": "", "content": [], "created_at": None},
    ]
    report = load([{"uuid": "c1", "name": "Sky", "chat_messages": rows}, {"name": "damaged"}])
    assert [(m.role, m.text, m.sent_at.hour) for m in stored()] == [
        ("user", "Colour?", 8),
        ("assistant", "Blue.", 8),
    ]
    assert report.skipped == {"without text": 1, "unreadable": 1}


def test_dialogues_go_with_their_erased_owner_and_stay_away(load, sqlite_memory):
    load([chatgpt("c1")], owner="una")
    sqlite_memory.forget_user("una")
    assert sqlite_memory.conversations() == []
    report = load([chatgpt("c1"), chatgpt("c2")], owner="una")
    assert (report.added, sqlite_memory.conversations()) == (0, [])


def test_a_dialogue_rewritten_from_its_first_question_keeps_its_owner(load, texts):
    load(chatgpt(), owner="una")
    load(chatgpt() | {"current_node": "draft"})
    assert "Grz?" in texts("una")
    assert texts("chatgpt:user") == []
