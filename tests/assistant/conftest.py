import pytest

from backscroll import Memory
from backscroll.documents import Document, Section

MANUALS = {
    "Glow Lamp": {
        "about": "DLB, or dynamic light boost, is the Glow Lamp's way to adapt to a room.",
        "brightness": "DLB improves brightness by driving the LEDs harder in short pulses.",
        "claims": "Key claims: twice the light and half the flicker.",
    },
    "Brisk Kettle": {
        "about": "The Brisk Kettle boils a litre of water in two minutes.",
        "descaling": "Descale the kettle monthly with white vinegar.",
        "claims": "Key claims: a quiet boil and a cool handle.",
    },
}


@pytest.fixture
def chatty(tmp_path, model):
    """A memory with a chat model."""
    with Memory(tmp_path / "chat.db", worker=False, openai_base_url=model.url) as memory:
        yield memory


@pytest.fixture
def add_manuals():
    def add(memory):
        for title, texts in MANUALS.items():
            sections = [
                Section(id=id, text=text, heading=id.title(), page=page)
                for page, (id, text) in enumerate(texts.items(), start=1)
            ]
            document = Document(id=title.split()[1].lower(), title=title, sections=sections)
            memory.documents.add(document, collection="default")
        memory.index()

    return add
