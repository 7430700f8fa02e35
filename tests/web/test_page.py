"""The page in a real browser. They share one file, and so one start of Chromium."""

import re
import threading

from playwright.sync_api import expect

from backscroll.cli.demo import sample_chat
from tests.server.serving import SERVICE_KEY
from tests.stand_ins.openai import Answer

PHONE = {"viewport": {"width": 375, "height": 720}, "has_touch": True, "is_mobile": True}
MANUAL = "# Kiln manual\n\n## Firing\n\nFire stoneware at 1240 degrees, then cool it overnight.\n"
WHATSAPP = "".join(
    f"25/03/2024, 10:{minute:02} - {line}\n"
    for minute, line in enumerate(["Ana: Where is the ferry from?", "Bo: It leaves from pier nine"])
)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def go(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def say(page, text):
    expect(button(page, "Send")).to_be_visible()
    page.get_by_role("textbox", name="Message").fill(text)
    page.keyboard.press("Enter")


def drop(page, name, text):
    files = page.evaluate_handle(
        """([name, text]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], name));
            return transfer;
        }""",
        [name, text],
    )
    page.dispatch_event("main", "drop", {"dataTransfer": files})


def confirm(page):
    button(page.locator(".confirm"), "Forget").click()


def test_the_demo_answers_at_once_and_is_searched_by_keyboard(serve, visit):
    served = serve()
    served.memory.add_many(sample_chat())
    served.memory.documents.add_file(MANUAL.encode(), name="kiln.md")
    served.memory.index()
    page = visit(served, SERVICE_KEY)
    panel = page.locator(".panel")

    say(page, "Where did Tomas hide the spare key?")
    assert SERVICE_KEY not in page.url
    expect(page.locator(".hint")).to_contain_text("No chat model")
    expect(panel.locator(".card").first).to_contain_text(re.compile("watering can.*Shares words"))
    page.locator(".source", has_text="watering can").click()
    expect(panel.locator(".found")).to_contain_text("watering can")
    expect(panel).to_contain_text("Very secure")
    say(page, "At what temperature is stoneware fired?")
    page.locator(".source", has_text="1240 degrees").click()
    expect(panel.locator(".passage")).to_contain_text("cool it overnight")
    assert [each.id for each in served.memory.conversations()] == ["bakery"]

    page.keyboard.press("/")
    expect(page.get_by_role("searchbox", name="Search")).to_be_focused()
    page.keyboard.type("quasar\n")
    expect(page.get_by_text("Nothing matches closely")).to_be_visible()
    page.keyboard.press("Control+a")
    page.keyboard.type("oven\n")
    cards, bar = page.locator(".results .card"), page.locator(".bars button").first
    expect(cards.first.locator("mark").first).to_have_text("oven", ignore_case=True)
    in_bar = int(re.search(r": (\d+) match", bar.get_attribute("aria-label"))[1])
    assert in_bar < cards.count()
    bar.press("Enter")
    expect(cards).to_have_count(in_bar)
    cards.first.press("Enter")
    expect(panel.locator(".found")).to_contain_text(cards.first.locator(".words").inner_text())
    page.keyboard.press("Escape")
    expect(cards.first).to_be_focused()

    cards.first.press("Enter")
    panel.get_by_role("link", name="Open the conversation").press("Enter")
    expect(page.locator(".chat .found")).to_be_in_viewport()
    shown = page.locator(".chat .message").count()
    button(page, "Later messages").click()
    expect(page.locator(".chat .message")).to_have_count(shown + 50)
    button(page.locator(".chat .found"), "Forget this message").click()
    confirm(page)
    expect(page.locator(".chat .message")).to_have_count(50)


def test_a_user_chats_with_a_document_and_forgets(serve, visit, model):
    served = serve(openai_base_url=model.url)
    served.memory.add("Stoneware is my secret", conversation="not-hers", sender="bo")
    page = visit(served, served.key("ana"))
    panel = page.locator(".panel")
    expect(page.get_by_role("heading", name="Nothing to remember yet")).to_be_visible()

    drop(page, "kiln.md", MANUAL)
    expect(page.locator(".attachment")).to_have_text("kiln.md")
    served.memory.index()
    gate = threading.Event()
    model.script(Answer(status=400), Answer("At **1240 degrees** [^1].", gate=gate))
    say(page, "How hot do I fire stoneware?")
    button(page.get_by_role("alert"), "Try again").click()
    expect(page.get_by_text("Writing…")).to_be_visible()
    expect(panel).to_contain_text("Kiln manual")
    gate.set()
    expect(page.locator(".sources")).to_contain_text("Kiln manual")
    expect(page.locator(".message.assistant strong")).to_have_text("1240 degrees")
    expect(page.locator(".message.user", has_text="How hot")).to_have_count(1)

    page.reload()
    button(page, "Source 1").click()
    expect(panel.locator(".passage")).to_contain_text("cool it overnight")
    [chat] = served.memory.conversations(user="ana")
    served.memory.add("Back soon", conversation=chat.id, sender="ana")
    expect(page.locator(".chat .message").last).to_contain_text("Back soon")

    button(page.locator(".message", has_text="How hot"), "Forget this message").click()
    confirm(page)
    expect(page.locator(".chat .message")).to_have_count(2)
    assert [message.text for message in served.memory.history(chat.id)] == ["kiln.md", "Back soon"]
    assert not re.search("How hot|secret|not-hers", page.content())
    button(page, "Forget this conversation").click()
    confirm(page)
    expect(page.get_by_role("heading", name="Nothing to remember yet")).to_be_visible()
    assert served.memory.conversations(user="ana") == []


def test_an_operator_signs_in_imports_and_asks(serve, visit):
    served = serve()
    page = visit(served)
    page.get_by_label("Key").fill("wrong-ключ")
    button(page, "Sign in").click()
    expect(page.get_by_role("alert")).to_contain_text("not accepted")
    page.get_by_label("Key").fill(SERVICE_KEY)
    button(page, "Sign in").click()
    expect(page.get_by_role("heading", name="Nothing to remember yet")).to_be_visible()

    drop(page, "WhatsApp Chat with Bo.txt", WHATSAPP)
    expect(page.locator(".uploads")).to_contain_text("Added 2 messages in 1 conversation")
    expect(page.locator(".indexing")).to_contain_text("2 to go")
    files = {"kiln.md": MANUAL.encode(), "photo.png": b"\x89PNG\r\n\x1a\n\0\0"}
    page.locator("[type=file]").set_input_files(
        [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    )
    expect(page.locator(".uploads").get_by_role("alert")).to_contain_text("photo.png")
    button(page, "Forget Kiln manual").click()
    confirm(page)
    expect(page.locator(".documents")).to_have_count(0)
    served.memory.index()

    button(page, "New chat").click()
    say(page, "Which pier does the ferry leave from?")
    expect(page.locator(".sources")).to_contain_text("pier nine")

    go(page, "Settings")
    with page.expect_download() as download:
        button(page, "Download").click()
    assert "Which pier" in download.value.path().read_text()
    button(page, "Sign out").click()
    expect(button(page, "Sign in")).to_be_visible()
    assert page.evaluate("localStorage.getItem('backscroll.key')") is None


def test_catching_up_and_preferences_on_a_phone(serve, visit):
    served = serve()
    attention, team = served.memory.attention, "team/a?b#c"
    served.memory.join(team, user="ana")
    served.memory.add("@ana can you sign the lease?", conversation=team, sender="bo")
    served.memory.add("https://example.com/" + "long" * 100, conversation=team, sender="cy")
    page = visit(served, served.key("ana"), **PHONE)

    def open_view(name):
        button(page, "Menu").tap()
        go(page, name)
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
        assert page.evaluate(
            """[...document.querySelectorAll("html, .page, .scroller")]
                .every((box) => box.scrollWidth <= 375)"""
        )

    open_view("Catch up")
    page.locator(".cards .card", has_text="sign the lease").tap()
    expect(page.locator(".panel .found")).to_be_in_viewport()
    button(page, "Close panel").tap()
    button(page, "Mark read").tap()
    expect(page.get_by_text("You are all caught up")).to_be_visible()
    assert attention.unread("ana") == {}
    for name in (team, "Search", "Import", "Settings"):
        open_view(name)

    page.get_by_role("switch").check()
    page.get_by_label("Keywords").fill("lease, rent")
    page.locator("[name=hours]").select_option("quiet_hours")
    page.get_by_label("Time zone").select_option("Europe/Lisbon")
    page.get_by_text("Muted conversations").tap()
    page.get_by_role("checkbox", name=team).check()
    page.get_by_label("To", exact=True).fill("22:00")
    button(page, "Save preferences").tap()
    expect(page.get_by_role("alert")).to_contain_text("must differ")
    page.get_by_label("To", exact=True).fill("07:30")
    button(page, "Save preferences").tap()
    expect(page.get_by_role("status")).to_contain_text("saved")
    assert attention.preferences("ana").model_dump(exclude_defaults=True) == {
        "enabled": True,
        "keywords": ("lease", "rent"),
        "quiet_hours": "22:00-07:30",
        "timezone": "Europe/Lisbon",
        "muted": (team,),
    }

    button(page, "Forget me").tap()
    confirm(page)
    expect(button(page, "Sign in")).to_be_visible()
    assert "ana" not in [member.id for member in served.memory.members(team)]


def test_text_stays_text(serve, visit, model):
    markup = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'
    served = serve(openai_base_url=model.url)
    served.memory.create_conversation("group", title=markup)
    served.memory.add(f"My parrot {markup}", conversation="group", sender="ana", name=markup)
    served.memory.documents.add_file(f"My parrot {markup}".encode(), name="parrot.txt")
    served.memory.index()
    model.script(
        f"# Title\n{markup} [^1]\n\n![pixel]({served.url}/pixel.png) [run](javascript:window.ran=1)"
        " [data](data:text/html,x) [good](https://example.com/a_(b)) snake_case_name\n\n"
        f"1. one\n   - *inner*\n2. `two [1]`\n\n| a | b |\n|---|---|\n| 1 | {markup} |\n\n"
        f"```html\n{markup}\n```\n{'>' * 3000} deep"
    )
    # Without the server's policy, so that the page has to be safe by itself.
    page = visit(served, served.key("ana"), bypass_csp=True)
    planted = page.locator("body script, img:not(.logo), [onerror]")
    say(page, f"What about my parrot {markup}?")
    reply = page.locator(".message.assistant", has=page.locator(".sources")).locator(".prose")

    expect(reply.locator("pre")).to_have_text(markup)
    expect(reply.locator("td").last).to_have_text(markup)
    expect(reply.locator("ol > li ul em")).to_have_text("inner")
    expect(reply.locator(".cite")).to_have_count(1)
    expect(reply).to_contain_text("snake_case_name")
    links = reply.locator("a").evaluate_all("links => links.map((link) => link.href)")
    assert links == [f"{served.url}/pixel.png", "https://example.com/a_(b)"]
    button(page, "Source 1").click()
    expect(page.locator(".passage")).to_contain_text(markup)
    expect(planted).to_have_count(0)
    page.goto(f"{served.url}/#/search?q=parrot")
    page.locator(".results .card", has_text="My parrot <img").first.click()
    expect(page.locator(".panel .found")).to_contain_text(markup)
    expect(planted).to_have_count(0)
    assert page.evaluate("window.ran") is None
