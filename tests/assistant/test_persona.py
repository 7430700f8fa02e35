import pytest

from backscroll.assistant import Persona, find_persona, load_personas
from backscroll.errors import BackscrollError

TOML = """
[[persona]]
name = "ada"
prompt = "Réponds en français, même à une question très brève."
model = "small"
collections = ["manuals"]
tags = ["lamps"]
speaks = "judged"

[[persona]]
name = "bob"
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_personas_are_read_from_toml(tmp_path, encoding):
    path = tmp_path / "personas.toml"
    path.write_text(TOML, encoding, newline="\r\n")
    ada = Persona(
        name="ada",
        prompt="Réponds en français, même à une question très brève.",
        model="small",
        collections=["manuals"],
        tags=["lamps"],
        speaks="judged",
    )
    assert load_personas(path) == [ada, Persona(name="bob")]
    assert (find_persona(path).name, find_persona(path, "bob").name) == ("ada", "bob")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", r"\[\[persona\]\]"),
        ('[persona]\nname = "a"', r"\[\[persona\]\]"),
        ("[[persona]]\nname = ", "Invalid value"),
        ('[[persona]]\npromt = "x"', "promt"),
        ('[[persona]]\nspeaks = "loudly"', "mentioned"),
        ('[[persona]]\ntags = "one"', "list"),
        ("[[persona]]\nname = 3", "string"),
        ("[[persona]]\n[[persona]]", "name of its own"),
    ],
)
def test_a_bad_file_is_named_with_its_problem(tmp_path, text, problem):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(BackscrollError, match=rf"p\.toml.*{problem}"):
        load_personas(tmp_path / "p.toml")


def test_a_missing_file_or_persona_is_named():
    with pytest.raises(BackscrollError, match="nowhere"):
        load_personas("nowhere.toml")
    with pytest.raises(BackscrollError, match="use assistant"):
        find_persona(None, "zed")
