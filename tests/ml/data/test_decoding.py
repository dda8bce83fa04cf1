from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.data.decoding import Encoding, checked_encoding, decode_text
from ml.errors import InputError


def decoded(data, name=None):
    return decode_text(Path("x.csv"), data, notes := [], Encoding(name, "--encoding")), notes


@pytest.mark.parametrize(
    ("line", "encoding", "title"),
    [
        ("It’s a lovely café, isn’t it", "cp1252", "Windows-1252"),
        ("Świetny film i piękna muzyka", "cp1250", "Windows-1250"),
        ("Çok güzel, oyunculuk başarılı", "cp1254", "Windows-1254"),
        ("Хороший фильм и музыка", "cp1251", "Windows-1251"),
        ("这部电影很好看，我很喜欢", "gbk", "GB18030"),
    ],
)
def test_a_code_page_is_detected_and_named_with_a_sample_and_the_option(line, encoding, title):
    text, (note,) = decoded(f"text\r\n{line}\r\n".encode(encoding))
    assert text == f"text\n{line}\n"
    assert f"read as {title}, so line 2 has {line!r}" in note
    assert "--encoding" in note


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_unicode_needs_no_note(encoding):
    assert decoded("text,label\nCafé 雪 😍,good".encode(encoding)) == (
        "text,label\nCafé 雪 😍,good",
        [],
    )


def test_the_whole_file_decides_its_encoding():
    text = "A plain line of text\n" * 20_000 + "A café\n"
    assert decoded(text.encode())[0] == decoded(text.encode("cp1252"))[0] == text


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\x1a\ufeff")))
def test_any_text_in_utf_8_reads_back(text):
    assert decoded(f"text\n{text}".encode()) == (f"text\n{text}", [])


@pytest.mark.parametrize(("text", "name"), [("Café", "Mac Roman"), ("良い", "shift_jis")])
def test_a_stated_encoding_is_used(text, name):
    assert decoded(text.encode(name), checked_encoding(name))[0] == text


def test_a_file_in_two_encodings_is_never_read_without_a_word():
    mixed = "text\nCafé\n".encode() + "naïve\n".encode("cp1252")
    assert "line 2 has 'Caf" in decoded(mixed)[1][0]
    with pytest.raises(InputError, match=r"line 3: not valid UTF-8.*--encoding"):
        decoded(mixed, "utf-8")


@pytest.mark.parametrize("name", ["ansi", "", "hex", "rot13", "unicode_escape", "a\0"])
def test_only_a_text_encoding_can_be_stated(name):
    with pytest.raises(ValueError, match="is not a known encoding"):
        checked_encoding(name)
