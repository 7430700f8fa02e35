"""Keys, other people's data, other websites and limits."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from backscroll import Document, Section
from backscroll.server.keys import Keys
from tests.server.serving import SERVICE_KEY, events, serving

SECRET = "The vault code is zanzibar."
# A valid body for each route that takes one, so that a refusal is never for the body's sake.
BODIES = {
    "link_person": {"alias": "bo"},
    "create_conversation": {"id": "{conversation}"},
    "rename_conversation": {"title": "Mine"},
    "set_members": {"users": ["bo"]},
    "join": {},
    "add_message": {"text": "hello"},
    "add_messages": {"messages": [{"text": "x", "conversation": "{conversation}", "sender": "bo"}]},
    "edit_message": {"text": "changed"},
    "search": {"query": "vault code", "conversation": "{conversation}", "everything": True},
    "build_context": {"text": "vault code?", "conversation": "{conversation}"},
    "reply": {"message": {"text": "vault code?"}, "stream": False},
    "ask": {"text": "vault code?"},
    "put_document": {"sections": []},
    "search_passages": {"query": "vault code", "collections": ["{collection}"]},
    "change_preferences": {"enabled": True},
    "change_many_preferences": {"ana": {"enabled": True}},
    "mark_read": {},
    "mark_many_read": [{"user": "ana", "conversation": "{conversation}"}],
    "complete_chat": {"model": "m", "messages": [{"role": "user", "content": "vault code?"}]},
}


def operations(served):
    for path, methods in served.client().get("/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            yield method.upper(), path, operation


def call(client, method, path, operation, ids, **params):
    def fill(text):
        return re.sub(r"\{(\w+)\}", lambda match: ids[match[1]], text)

    takes = operation.get("requestBody", {}).get("content", {})
    if "application/json" in takes:
        body, kind = fill(json.dumps(BODIES[operation["operationId"]])), "application/json"
    else:
        body, kind = "notes" if takes else None, "application/octet-stream"
    params |= {"name": "notes.txt", "conversation": ids["conversation"]}
    return client.request(
        method, fill(path), params=params, content=body, headers={"Content-Type": kind}
    )


@pytest.fixture
def anas(served):
    """The ids of things that only Ana may know about."""
    served.memory.create_conversation("diary", owner="ana")
    served.memory.add(SECRET, conversation="diary", sender="ana", id="m1")
    document = Document(id="d1", sections=[Section(id="s", text=SECRET)])
    served.memory.documents.add(document, collection="ledgers")
    named = ("conversation", "message", "person", "collection", "document", "marker")
    return dict(zip(named, ("diary", "m1", "ana", "ledgers", "d1", "1"), strict=True))


def test_every_route_but_health_needs_a_key(served, anas):
    key, secret = Keys(served.memory).create()
    Keys(served.memory).revoke(key.id)
    for client in (served.client(), served.client("wrong"), served.client(secret)):
        answers = {op[:2]: call(client, *op, anas) for op in operations(served)}
        assert answers.pop(("GET", "/health")).json() == {"status": "ok"}
        assert len(answers) > 40
        assert {a.json()["error"]["code"] for a in answers.values()} == {"unauthorized"}


def test_no_route_tells_another_user_anything_or_lets_them_change_it(served, anas, model):
    bo, memory = served.user("bo"), served.memory
    absent = anas | {"conversation": "dairy", "message": "m2", "collection": "legders"}
    for op in operations(served):
        real, unreal = call(bo, *op, anas), call(bo, *op, absent)
        assert real.status_code < 500, op[:2]
        assert "zanzibar" not in real.text, op[:2]
        assert real.status_code == unreal.status_code, op[:2]
        assert real.text.replace("diary", "dairy") == unreal.text or "chat" in op[1], op[:2]
        if "{" in op[1]:
            assert real.status_code in (403, 404), op[:2]
        if op[1] not in ("/health", "/v1/models"):
            assert call(bo, *op, anas, user="ana").status_code == 403, op[:2]
    assert not any("zanzibar" in prompt for prompt in model.prompts)
    assert [message.text for message in memory.history("diary")] == [SECRET]
    assert [member.id for member in memory.members("diary")] == ["ana"]
    assert memory.documents.get("d1", collection="ledgers").sections[0].text == SECRET
    assert not memory.attention.preferences("ana").enabled


def test_a_member_acts_only_as_themselves(served):
    served.memory.add("Ana's words", conversation="team", sender="ana", id="m1")
    served.memory.join("team", user="bo")
    bo, messages = served.user("bo"), "/api/conversations/team/messages"
    refused = [
        bo.post(messages, json={"text": "x", "sender": "ana"}),
        bo.post(messages, json={"text": "x", "role": "system"}),
        bo.post(messages, json={"text": "x", "sent_at": "2020-01-01T00:00:00Z"}),
        bo.patch(f"{messages}/m1", json={"text": "x"}),
        bo.delete(f"{messages}/m1"),
        bo.delete("/api/conversations/team"),
        bo.delete("/api/conversations/team/members/ana"),
        bo.post("/api/context", json={"conversation": "team", "message": "m1"}),
    ]
    assert [answer.status_code for answer in refused] == [403] * len(refused)
    assert bo.post(messages, json={"text": "mine"}).json()["sender"] == "bo"
    assert bo.delete("/api/conversations/team/members/bo").status_code == 204
    assert bo.post(messages, json={"text": "back?"}).status_code == 404


def test_a_mention_does_not_tell_whose_alias_it_is(served):
    served.memory.join("elsewhere", user="ana")
    served.memory.link_user("+44123", to="ana")
    served.memory.set_members("team", users=["bo", "cy"])
    body = {"text": "Who is this?", "mentions": ["+44123", "+44999", "cy"]}
    answer = served.user("bo").post("/api/conversations/team/messages", json=body)
    assert answer.json()["mentions"] == ["cy"]


def test_a_context_holds_nothing_from_before_its_reader_joined(served):
    memory, long_ago = served.memory, datetime(2020, 1, 1, tzinfo=UTC)
    memory.add(SECRET, conversation="team", sender="ana", sent_at=long_ago)
    memory.join("team", user="bo", since=long_ago.replace(year=2021))
    body = {"text": "Ask me for the vault code.", "role": "assistant", "id": "m"}
    served.service.post("/api/conversations/team/messages?user=bo", json=body)
    answer = served.user("bo").post("/api/context", json={"conversation": "team", "message": "m"})
    assert answer.status_code == 200
    assert "zanzibar" not in answer.text


def test_a_replys_sources_do_not_name_what_the_reader_cannot_see(tmp_path):
    with serving(tmp_path / "chat.db") as served:  # with no model, replies quote
        served.memory.add(SECRET, conversation="heist", sender="ana")
        served.memory.create_conversation("help", owner="ana")
        ana, body = served.user("ana"), {"message": {"text": "What is the vault code?"}}
        assert "heist" in ana.post("/api/conversations/help/replies", json=body).text
        served.memory.join("help", user="staff")
        staff = served.user("staff")
        for answer in (staff.get("/api/conversations/help/messages"), staff.get("/api/catch-up")):
            assert answer.status_code == 200
            assert not re.search("heist|zanzibar", answer.text)


def test_a_users_import_cannot_reach_other_conversations(served, anas):
    line = json.dumps({"conversation": "diary", "sender": "ana", "text": "forged", "id": "x"})
    answer = served.user("bo").post("/api/imports?name=../../x.jsonl", content=line)
    assert list(events(answer))[-1][1]["added"] == 1
    assert [hit.message.text for hit in served.memory.search("forged", user="bo")] == ["forged"]
    assert [conversation.id for conversation in served.memory.conversations(user="ana")] == [
        "diary"
    ]
    backup = served.service.get("/api/export").content
    served.user("cy").post("/api/imports", content=backup.replace(b'"ana"', b'"cy"'))
    assert "diary" not in [c.id for c in served.memory.conversations(user="cy")]


def test_keys_are_hashed_and_die_with_their_person(served, tmp_path):
    secret = served.key("ana")
    ana = served.client(secret)
    assert ana.get("/api/me").json()["user"] == "ana"
    assert not any(secret[-20:].encode() in f.read_bytes() for f in Path(tmp_path).glob("chat.db*"))
    assert ana.delete("/api/people/ana").status_code == 200
    assert ana.get("/api/me").status_code == 401


def test_other_websites_are_refused_even_with_a_key(served):
    def status(**headers):
        answer = served.service.get("/api/me", headers=headers)
        assert "access-control-allow-origin" not in answer.headers
        return answer.status_code

    assert status(Origin=served.url) == 200
    assert status(Origin="https://other.example") == status(Origin="null") == 403
    assert status(**{"Sec-Fetch-Site": "same-site"}) == 403
    assert status(Host="other.example", Origin="http://other.example") == 403
    assert served.client().get("/api/me", headers={"Cookie": f"key={SERVICE_KEY}"}).is_client_error
    policy = served.client().get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert not re.search(r"unsafe|http|\*", policy)
    assert served.client().get("/static/%2e%2e/app.py").status_code == 404


def test_bodies_and_rates_are_limited(tmp_path):
    with serving(tmp_path / "chat.db", max_body_mb=0.01, user_rate_limit=3) as served:
        declared = served.service.post("/api/search", json={"query": "x" * 20_000})
        undeclared = served.service.post("/api/search", content=iter([b" " * 6000] * 2))
        assert declared.json()["error"]["code"] == undeclared.json()["error"]["code"] == "too_large"
        ana = served.user("ana")
        answers = [ana.get("/api/me") for _ in range(4)]
        assert [answer.status_code for answer in answers] == [200, 200, 200, 429]
        assert 0 < int(answers[-1].headers["Retry-After"]) <= 20
        assert served.user("bo").get("/api/me").status_code == 200
