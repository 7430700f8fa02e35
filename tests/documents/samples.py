"""Made-up documents, and builders of real files."""

from io import BytesIO

import docx
from fpdf import FPDF
from PIL import Image

from backscroll.documents import Document, Section

SCAN = "<scan>"


def document(id, title, *, tags=(), date=None, **sections):
    parts = [Section(id=name, heading=name.title(), text=text) for name, text in sections.items()]
    return Document(id=id, title=title, sections=parts, tags=tags, date=date)


PATENTS = [
    document(
        "dlb",
        "Dynamic Local Backlight (DLB)",
        overview="DLB splits the backlight of a display into zones and drives each on its own.",
        brightness="Highlights get brighter, as current saved in dark zones goes to bright ones.",
        power="Dimming the dark zones cuts the power that the panel draws by a third.",
        scope="We protect a controller that sets the zones from a histogram of the picture.",
    ),
    document(
        "lamp",
        "Reflector street lamp",
        overview="The street lamp has a faceted reflector that aims its light at the road.",
        brightness="The reflector improves brightness on the pavement, and improves it evenly.",
        power="A solar cell on the pole supplies power to the lamp through the night.",
        claims="The key claims are a faceted reflector and a hinged pole.",
    ),
    document(
        "pump",
        "Heat pump defrosting",
        overview="The heat pump melts frost on its outdoor coil by reversing the refrigerant flow.",
        power="The compressor needs less power when defrosting starts only on demand.",
        claims="The key claims are a frost sensor and a reversing valve.",
        faults="Error E-4471 means that the frost sensor is unplugged.",
    ),
    document(
        "kettle",
        "Vacuum kettle",
        overview="A double wall with a vacuum between keeps boiled water hot for hours.",
        cleaning="Remove limescale with citric acid once a month.",
    ),
]


def said(*texts):
    """A history in which the user and the assistant take turns."""
    return [{"role": ("user", "assistant")[at % 2], "content": t} for at, t in enumerate(texts)]


def pdf(*pages, title=None, password=None, header=None):
    """Each page is a list of lines. A line that starts with "# " is a bookmarked heading.

    The line SCAN is a picture of a page.
    """
    file = FPDF()
    file.set_font("helvetica", size=11)
    if title:
        file.set_title(title)
    if password:
        file.set_encryption(owner_password=password, user_password=password)
    for number, lines in enumerate(pages, start=1):
        file.add_page()
        file.rect(5, 5, 20, 2)
        for line in [f"{header} {number}", *lines] if header else lines:
            if line == SCAN:
                file.image(Image.new("1", (850, 1100)), x=0, y=0, w=200)
                continue
            if line.startswith("# "):
                file.start_section(line[2:])
            file.cell(text=line.removeprefix("# "), new_x="LMARGIN", new_y="NEXT")
    return bytes(file.output())


def word_file(build):
    file, saved = docx.Document(), BytesIO()
    build(file)
    file.save(saved)
    return saved.getvalue()
