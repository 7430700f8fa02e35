"""The REST API, as a client uses it."""

import json
from urllib.parse import quote

from tests.server.serving import events, serving
from tests.stand_ins.openai import Answer
from tests.waiting import until

TEAM = "/api/conversations/team"
MANUAL = b"# Kettle\n\nDescale the kettle every month with citric acid.\n"


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def texts(messages):
    return [message["text"] for message in messages]


def test_a_message_is_added_found_edited_and_erased(served_on_both):
    api, id = served_on_both.service, "a/b %2F?é"
    messages = f"/api/conversations/{quote(id, safe='')}/messages"
    one, new = f"{messages}/{quote(id, safe='')}", {"text": "pump broke", "sender": "bo", "id": id}
    assert ok(api.post(messages, json=new)) == ok(api.post(messages, json=new)) == ok(api.get(one))
    assert api.post(messages, json=new | {"text": "other"}).status_code == 409
    [hit] = ok(api.post("/api/search?user=bo", json={"query": "pumps"}))["items"]
    assert (hit["message"]["conversation"], hit["message"]["id"]) == (id, id)
    assert hit["why"]
    assert ok(api.patch(one, json={"text": "valve broke"}))["edited_at"]
    assert ok(api.delete(one))["messages"] == 1
    assert api.get(one).status_code == 404
    assert api.post(messages, json=new).json()["error"]["code"] == "erased"


def test_lists_are_paged(served):
    api = served.service
    batch = [{"conversation": "team", "sender": f"u{n}", "id": f"m{n}"} for n in range(7)]
    ok(
        api.post(
            "/api/messages", json={"messages": [m | {"text": f"note {m['id']}"} for m in batch]}
        )
    )

    def pages(fetch):
        page = ok(fetch({"limit": 3}))
        yield page["items"]
        while page["next"]:
            page = ok(fetch({"limit": 3, "cursor": page["next"]}))
            yield page["items"]

    def ids(path):
        return [[item["id"] for item in page] for page in pages(lambda p: api.get(path, params=p))]

    assert ids(f"{TEAM}/messages") == [["m4", "m5", "m6"], ["m1", "m2", "m3"], ["m0"]]
    assert ids(f"{TEAM}/members") == [["u0", "u1", "u2"], ["u3", "u4", "u5"], ["u6"]]
    search = {"query": "note", "conversation": "team"}
    found = pages(lambda paging: api.post("/api/search", json=search | paging))
    assert sorted(hit["message"]["id"] for page in found for hit in page) == [
        m["id"] for m in batch
    ]
    newer = ok(api.get(f"{TEAM}/messages?cursor=m1&direction=newer&limit=2"))
    assert (texts(newer["items"]), newer["next"]) == (["note m2", "note m3"], "m3")
    around = ok(api.get(f"{TEAM}/messages/m1/neighbours?limit=2"))
    assert [message["id"] for message in around] == ["m0", "m1", "m2", "m3"]


def test_errors_have_one_shape(served):
    api = served.service
    answers = {
        400: api.post("/api/search?user=", json={"query": "x", "everything": True}),
        401: served.client().get("/api/me"),
        404: api.get("/nowhere"),
        405: api.put("/api/me"),
        413: api.post(f"{TEAM}/messages?user=bo", json={"text": "x" * 2_000_001}),
    }
    others = [
        api.post("/api/search", json={"query": "no scope"}),
        api.post("/api/search?user=bo", json={"query": "x", "converstion": "team"}),
        api.post("/api/search", content="{", headers={"Content-Type": "application/json"}),
        api.patch("/api/preferences?user=bo", json={"timezone": "Mars/Olympus"}),
    ]
    for status, answer in [*answers.items(), *((400, other) for other in others)]:
        assert answer.status_code == answer.json()["error"]["status"] == status
        assert answer.json()["error"].keys() == {"message", "type", "code", "status"}


def test_members_read_from_when_they_join(served):
    api, cy = served.service, served.user("cy")
    for year in (2020, 2024):
        new = {"text": f"budget {year}", "sender": "bo", "sent_at": f"{year}-01-01T00:00:00Z"}
        ok(api.post(f"{TEAM}/messages", json=new))
    ok(api.put(f"{TEAM}/members/cy", json={"since": "2022-01-01T00:00:00Z"}))
    assert texts(ok(cy.get(f"{TEAM}/messages"))["items"]) == ["budget 2024"]
    context = ok(cy.post("/api/context", json={"text": "the budget?", "conversation": "team"}))
    assert "budget 2024" in str(context["messages"])
    assert "budget 2020" not in str(context)
    ok(api.put(f"{TEAM}/members", json={"users": ["bo"]}))
    assert ok(cy.get("/api/conversations"))["items"] == []


def test_a_reply_streams_what_was_recalled_its_text_and_its_sources(served, model):
    ok(served.service.post("/api/collections/default/files?name=kettle.md", content=MANUAL))
    served.memory.add("Our kettle is the red one.", conversation="team", sender="ana")
    served.memory.index()
    ana = served.user("ana")
    chat = f"/api/conversations/{ok(ana.post('/api/conversations', json={}))['id']}"
    model.script(["Every ", "month [^1]."], Answer(status=400))
    question = {"message": {"text": "How often do I descale our kettle?"}}
    (_, context), *deltas, (last, reply) = events(ana.post(f"{chat}/replies", json=question))
    assert [hit["excerpt"] for hit in context["recalled"]] == ["Our kettle is the red one."]
    assert context["passages"][0]["document_id"] == "kettle.md"
    assert "".join(delta["text"] for _, delta in deltas) == reply["text"] == "Every month [1]."
    assert (last, reply) == ("reply", ok(ana.get(f"{chat}/messages"))["items"][-1])
    passage = ok(ana.get(f"{chat}/messages/{reply['id']}/passages/1"))
    assert "citric acid" in passage["text"]
    *_, (last, failure) = events(ana.post(f"{chat}/replies", json=question))
    assert (last, failure["error"]["code"]) == ("error", "model_failed")


def test_an_answer_covers_what_the_caller_may_read_and_is_not_stored(served, model):
    served.memory.add("Our kettle is the red one.", conversation="team", sender="ana")
    history = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
    question = {"text": "Which one is our kettle?", "history": history, "stream": False}
    for client, found in ((served.service, 1), (served.user("ana"), 1), (served.user("bo"), 0)):
        answer = ok(client.post("/api/answers", json=question))
        assert (len(answer["recalled"]), answer["reply"]["text"]) == (found, "Noted.")
        assert model.requests[-1]["messages"][1:-1] == history
    assert served.memory.status().messages == 1


def test_documents_are_read_by_the_keys_and_chats_they_are_attached_to(served):
    api, document = served.service, "/api/collections/manuals/documents/a%2Fb"
    sections = [{"id": "s", "text": "Bleed the radiator in autumn."}]
    assert ok(api.put(document, json={"sections": sections})) == {"outcome": "added"}
    ana, bo = served.user("ana", collections=["manuals"]), served.user("bo")
    assert ok(ana.get("/api/collections/manuals/documents"))["items"][0]["id"] == "a/b"
    assert len(ok(ana.post("/api/passages", json={"query": "radiator"}))) == 1
    assert ok(bo.post("/api/passages", json={"query": "radiator"})) == []
    id = ok(bo.post("/api/conversations", json={}))["id"]
    chat, search = f"/api/conversations/{id}", {"query": "descale", "conversation": id}
    assert bo.post(f"{chat}/files?name=broken.pdf", content=b"%PDF-").status_code == 400
    sent = ok(bo.post(f"{chat}/files?name=kettle.md", content=MANUAL))
    assert ok(bo.get(f"{chat}/messages"))["items"] == [sent]
    assert len(ok(bo.post("/api/passages", json=search))) == 1
    ok(bo.delete(f"{chat}/messages/{sent['id']}"))
    assert ok(bo.post("/api/passages", json=search)) == []
    ok(api.delete(document))
    assert ana.get(document).status_code == 404


def test_a_room_answers_and_its_events_stop_when_one_leaves(served):
    served.memory.set_members("team", users=["ana", "bo"])
    ok(served.service.put(f"{TEAM}/room"))
    ana = served.user("ana")
    with served.user("bo").stream("GET", f"{TEAM}/events") as response:
        live = events(response)
        assert next(live)[0] == "ready"
        ok(ana.post(f"{TEAM}/messages", json={"text": "@assistant hello"}))
        next(
            data for name, data in live if name == "messages" and data["latest"]["text"] == "Noted."
        )
        served.memory.leave("team", user="bo")
        ok(ana.post(f"{TEAM}/messages", json={"text": "now that Bo has gone"}))
        assert [name for name, _ in live] == ["error"]


async def test_catching_up(served):
    ana = served.user("ana")
    served.memory.join("team", user="ana")
    assert ok(ana.patch("/api/preferences", json={"enabled": True}))["enabled"]
    served.memory.add("@ana can you sign?", conversation="team", sender="bo", mentions=["ana"])
    assert ok(ana.get("/api/unread")) == {"team": 1}
    assert ok(ana.get("/api/catch-up"))["needs_you"][0]["message"]["text"] == "@ana can you sign?"
    assert "can you sign" in ok(ana.get("/api/user-context?about=sign"))["prompt"]
    notifications = await until(lambda: ok(ana.get("/api/notifications"))["items"])
    assert texts(notifications[0]["messages"]) == ["@ana can you sign?"]
    ok(ana.post(f"{TEAM}/read"))
    assert ok(ana.get("/api/catch-up")) == {"needs_you": [], "more": 0, "conversations": []}
    assert not ok(ana.delete("/api/preferences"))["enabled"]


def test_an_export_comes_back_through_an_import(served, tmp_path):
    line = json.dumps({"conversation": "team", "sender": "bo", "text": "pump broke"})
    names = [name for name, _ in events(served.service.post("/api/imports", content=line))]
    assert (names[0], names[-1]) == ("progress", "report")
    assert list(events(served.service.post("/api/imports", content=b"\0\1")))[-1][0] != "progress"
    with serving(tmp_path / "copy.db") as copy:
        copy.service.post("/api/imports", content=served.service.get("/api/export").content)
        assert copy.memory.history("team") == served.memory.history("team") != []


def test_metrics_count_routes_and_hold_no_ids(served):
    ok(served.service.post(f"{TEAM}/messages?user=bo", json={"text": "hello"}))
    metrics = served.service.get("/metrics").text
    assert 'backscroll_requests_total{route="add_message",status="201"} 1.0' in metrics
    assert 'backscroll_stored{kind="messages"} 1.0' in metrics
    assert "team" not in metrics
