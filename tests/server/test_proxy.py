"""The OpenAI-compatible endpoint, through the official client."""

import asyncio
import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from backscroll import Document, Section
from backscroll.importers import ImportOptions, import_files
from backscroll.server.proxy import transcript
from tests.server.serving import serving
from tests.stand_ins.openai import Answer
from tests.waiting import until

FACT = "My tortoise is called Bartholomew."
QUESTION = "What is my tortoise called?"


def history(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]


def chat(client, *texts, id=None, headers=None, **options):
    headers = (headers or {}) | ({"X-OpenWebUI-Chat-Id": id} if id else {})
    request = {"model": "gpt-4o-mini", "messages": history(*texts), "extra_headers": headers}
    answer = client.chat.completions.create(**request | options)
    if options.get("stream"):
        return "".join(c.choices[0].delta.content or "" for c in answer if c.choices)
    return answer.choices[0].message.content


def stored(memory):
    return [m for c in memory.conversations() for m in memory.history(c.id, limit=None)]


def texts(memory):
    return [message.text for message in stored(memory)]


@pytest.mark.parametrize("stream", [False, True])
def test_a_fact_reaches_the_same_persons_next_chat_only(served_on_both, model, stream):
    client = served_on_both.openai()
    assert chat(client, FACT, user="ana", stream=stream) == "Noted."
    chat(client, QUESTION, user="ana", stream=stream)
    assert "Bartholomew" in model.prompts[-1]
    chat(client, QUESTION, user="bo", stream=stream)
    assert model.requests[-1]["messages"] == history(QUESTION)


def test_two_people_with_one_chat_id_do_not_meet(served, model):
    client = served.openai()
    chat(client, FACT, user="a:b", id="c")
    chat(client, QUESTION, user="bo", id="c")
    chat(client, QUESTION, user="a", id="b:c")
    assert not any("Bartholomew" in prompt for prompt in model.prompts[1:])
    assert {c.owner for c in served.memory.conversations()} == {"a:b", "bo", "a"}


def test_an_imported_chatgpt_fact_reaches_open_webui(served, model, tmp_path):
    said = {"id": "m", "author": {"role": "user"}, "create_time": 1.7e9}
    said["content"] = {"content_type": "text", "parts": [FACT]}
    mapping = {"m": {"id": "m", "message": said, "parent": None, "children": []}}
    export = {"id": "c", "title": "Pets", "create_time": 1.7e9, "current_node": "m"}
    (path := tmp_path / "conversations.json").write_text(
        json.dumps([export | {"mapping": mapping}])
    )
    import_files(served.memory, [path], ImportOptions(owner="ana"))
    served.memory.link_user("7f3c-uuid", to="ana")
    chat(served.openai(), QUESTION, id="new", headers={"X-OpenWebUI-User-Id": "7f3c-uuid"})
    assert "Bartholomew" in model.prompts[-1]


def test_no_identity_means_no_memory_and_a_hint(served, model, caplog):
    client = served.openai()
    for user in ("", "  ", "{{USER_ID}}", "{{LIBRECHAT_USER_ID}}", "undefined ", "[object Object]"):
        with pytest.raises(openai.BadRequestError, match="unfilled"):
            chat(client, FACT, extra_query={"user": user})
        chat(client, FACT, user=user, id="shared")
        chat(client, FACT, headers={"X-OpenWebUI-User-Id": user.strip()})
    raw = client.chat.completions.with_raw_response.create(model="m", messages=history(QUESTION))
    assert texts(served.memory) == []
    assert "Bartholomew" not in model.prompts[-1]
    assert "ENABLE_FORWARD_USER_INFO_HEADERS" in raw.headers["X-Backscroll-Memory"]
    [warning] = [r for r in caplog.records if r.levelno == logging.WARNING]
    assert "ENABLE_FORWARD_USER_INFO_HEADERS" in warning.fix


def test_a_user_key_is_its_user_and_nobody_else(served, model):
    chat(served.openai(), FACT, user="ana")
    bo = served.openai(served.key("bo"))
    for naming in ({"user": "ana"}, {"user": "bo", "headers": {"X-OpenWebUI-User-Id": "ana"}}):
        with pytest.raises(openai.PermissionDeniedError):
            chat(bo, QUESTION, **naming)
    chat(served.openai(served.key("ana")), QUESTION)
    assert len(model.prompts) == 2
    assert "Bartholomew" in model.prompts[-1]


@pytest.mark.parametrize("id", ["c1", None])
def test_resent_and_regenerated_turns_are_stored_once(served_on_both, model, id):
    client = served_on_both.openai()
    model.script("Lovely.", "A tortoise named Rejected.", "Bartholomew.", "Sure.")
    chat(client, FACT, user="ana", id=id)
    chat(client, FACT, "Lovely.", QUESTION, user="ana", id=id)
    chat(client, FACT, "Lovely.", QUESTION, user="ana", id=id, stream=True)
    assert model.requests[-1]["messages"] == history(FACT, "Lovely.", QUESTION)
    chat(client, FACT, "Lovely.", QUESTION, "Bartholomew.", QUESTION, user="ana", id=id)
    assert texts(served_on_both.memory) == [
        *(FACT, "Lovely.", QUESTION, "A tortoise named Rejected."),
        *("Bartholomew.", QUESTION, "Sure."),
    ]
    assert not served_on_both.memory.attention.unread("ana")


def test_what_apps_wrap_around_a_turn_does_not_double_it(served, model):
    sources = "### Task:\nRespond to the user query with this.\n<context>\nA page.\n</context>\n"
    model.script("<think>Hm.</think>Lovely.")
    chat(served.openai(), sources + FACT, user="ana")
    chat(served.openai(), FACT, "Lovely.", QUESTION, user="ana")
    assert texts(served.memory) == [FACT, "Lovely.", QUESTION, "Noted."]


def test_one_question_to_several_models_at_once_is_stored_once(served):
    client = served.openai()
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: chat(client, FACT, user="ana", id="c", model=f"m{n}"), range(6)))
    assert texts(served.memory) == [FACT, "Noted."]


ERASURES = {
    "message": lambda memory, m: memory.forget_message(m.id, conversation=m.conversation),
    "edit": lambda memory, m: memory.edit(m.id, conversation=m.conversation, text="(removed)"),
    "conversation": lambda memory, m: memory.forget_conversation(m.conversation),
    "person": lambda memory, m: memory.forget_user(m.sender),
}


@pytest.mark.parametrize("erase", ERASURES.values(), ids=ERASURES)
def test_erased_words_do_not_come_back(served_on_both, model, erase):
    client, memory = served_on_both.openai(), served_on_both.memory
    chat(client, FACT, user="ana", id="c1")
    chat(client, "Hello there", "Hi.", FACT, user="bo")
    chat(client, FACT, user="cy")
    for message in [message for message in stored(memory) if message.text == FACT]:
        erase(memory, message)
    model.script(*["Bartholomew it is."] * 3)
    chat(client, FACT, user="ana", id="c1")
    chat(client, "Hello there", "Hi.", FACT, user="bo")
    chat(client, FACT, user="cy")
    chat(client, FACT, "Noted.", "I sail on Sundays.", user="ana", id="c1")
    chat(client, "Hello there", "Hi.", FACT, "Noted.", "I row on Mondays.", user="bo")
    assert not [text for text in texts(memory) if "Bartholomew" in text]
    assert {"I sail on Sundays.", "I row on Mondays."} <= set(texts(memory))


def test_an_erased_question_after_a_stopped_reply_stays_erased(served, model):
    client, memory = served.openai(), served.memory
    chat(client, "My pin is 1234.", user="ana", id="c")
    memory.forget_message(stored(memory)[0].id, conversation="chat:ana:c")
    turns = ("My pin is 1234.", "Noted.", "Tell me a story.", "Once upon a", FACT)
    chat(client, *turns, user="ana", id="c")
    memory.forget_message(stored(memory)[0].id, conversation="chat:ana:c")
    transcript._hashes.clear()  # as a restart does
    chat(client, *turns, user="ana", id="c")
    assert texts(memory) == []


def test_a_client_that_resends_no_history_is_remembered_after_an_erasure(served, model):
    client, memory = served.openai(), served.memory
    for text in ("My pin is 1234.", "I sail.", "I row."):
        chat(client, text, user="ana", id="c")
    memory.forget_message(stored(memory)[0].id, conversation="chat:ana:c")
    transcript._hashes.clear()  # as a restart does
    chat(client, FACT, user="ana", id="c")
    assert FACT in texts(memory)


async def test_a_chat_erased_while_the_model_writes_stays_erased(served, model):
    model.script(Answer("Hello, Bartholomew.", gate=(gate := threading.Event())))
    reply = asyncio.create_task(asyncio.to_thread(chat, served.openai(), FACT, user="ana"))
    await until(lambda: texts(served.memory))
    served.memory.forget_user("ana")
    gate.set()
    assert await reply == "Hello, Bartholomew."
    assert served.memory.conversations() == []


def test_chores_and_temporary_chats_are_not_remembered(served, model):
    client = served.openai()
    for prompt in (
        f"### Task:\nGenerate a concise, 3-5 word title.\n<chat_history>\n{FACT}\n</chat_history>",
        f"### Task:\nGenerate 1-3 broad tags.\n{FACT}",
        f"Provide a concise, 5-word-or-less title for the conversation.\n\n{FACT}",
    ):
        chat(client, prompt, user="ana", id="c")
        assert model.requests[-1]["messages"] == history(prompt)
    chat(client, FACT, user="ana", headers={"X-Backscroll-Task": "title_generation"})
    chat(client, FACT, user="ana", id="local:1")
    assert texts(served.memory) == []
    mine = "Write a concise title for my essay on tortoises."
    chat(client, mine, user="ana", headers={"X-Backscroll-Task": "{{TASK}}"})
    assert mine in texts(served.memory)


def test_tools_images_and_unknown_parameters_pass_through(served, model):
    call = {"id": "t", "type": "function", "function": {"name": "weigh", "arguments": "{}"}}
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    asked = [{"role": "user", "content": [{"type": "text", "text": "Weigh this."}, image]}]
    sent = {"model": "m", "user": "ana", "tools": [{"type": "function", "function": {"name": "w"}}]}
    create = served.openai().chat.completions.create
    model.script(Answer(tool_calls=[call]), Answer(tool_calls=[call]), "Two kilos.")
    answer = create(**sent, messages=asked, extra_body={"top_k": 7})
    assert model.requests[-1] == sent | {"messages": asked, "top_k": 7}
    assert "authorization" not in model.headers[-1]
    assert answer.choices[0].message.tool_calls[0].function.name == "weigh"
    chunks = list(
        create(**sent, messages=asked, stream=True, stream_options={"include_usage": True})
    )
    assert chunks[1].choices[0].delta.tool_calls[0].id == "t"
    assert chunks[-1].usage.prompt_tokens
    result = {"role": "tool", "tool_call_id": "t", "content": "2"}
    create(**sent, messages=[*asked, {"role": "assistant", "tool_calls": [call]}, result])
    assert texts(served.memory) == ["Weigh this.", "Two kilos."]


@pytest.mark.parametrize("stream", [False, True])
def test_citations_are_checked_listed_and_stored_as_references(served, model, stream):
    section = Section(id="s", text="Descale the kettle every month with citric acid.")
    served.memory.documents.add(Document(id="d", title="Kettle", sections=[section]))
    served.memory.index()
    model.script(["Monthly [", "^1] [^9]."])
    client, question = served.openai(), "How often should I descale the kettle?"
    reply = chat(client, question, user="ana", stream=stream)
    assert reply == f'Monthly [1].\n\nSources:\n[1] Kettle: "{section.text}"'
    chat(client, question, reply, "Thanks!", user="ana")
    assert texts(served.memory) == [question, "Monthly [1].", "Thanks!", "Noted."]
    assert stored(served.memory)[1].sources[0].item == "d"


async def test_the_models_failures_reach_the_client_and_store_no_reply(served, model):
    client = served.openai()
    model.script(Answer(status=400), Answer(status=401), Answer("half of", cut=True))
    with pytest.raises(openai.BadRequestError, match="Stand-in error 400"):
        chat(client, FACT, user="ana")
    with pytest.raises(openai.InternalServerError, match="OPENAI_API_KEY"):
        chat(client, FACT, user="ana")
    with pytest.raises(openai.APIError, match="broke off"):
        chat(client, FACT, user="ana", stream=True)
    assert await until(lambda: texts(served.memory)) == [FACT]


def test_models_are_the_upstreams_or_the_personas(served, model, tmp_path):
    assert [m.owned_by for m in served.openai().models.list()] == ["stand-in"]
    with pytest.raises(openai.NotFoundError, match="/v1/chat/completions"):
        served.openai().responses.create(model="m", input="Hello")
    file = tmp_path / "personas.toml"
    file.write_text('[[persona]]\nname = "ada"\nprompt = "Be Ada."\nmodel = "big"\n')
    with serving(tmp_path / "other.db", openai_base_url=model.url, personas=file) as other:
        assert [m.id for m in other.openai().models.list()] == ["ada"]
        messages = [{"role": "system", "content": "Be brief."}, *history("Hello")]
        chat(other.openai(), model="ada", messages=messages, user="ana")
    assert model.requests[-1]["model"] == "big"
    assert model.requests[-1]["messages"][0]["content"] == "Be brief.\n\nBe Ada."
