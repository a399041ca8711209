"""Text is read rightly, or the question shows the right reading beside its setting."""

import pytest

from twinfer.tables.encoding import guessed_encoding
from twinfer.tables.table import Doubt

NUMBERS = "".join(f"{n / 7:.2f},{n}\n" for n in range(3000))


@pytest.mark.parametrize(
    ("encoding", "names", "levels"),
    [
        ("gb18030", ["性别", "年龄"], ["男", "女"]),
        ("cp1251", ["Группа", "Возраст"], ["контроль", "опыт"]),
        ("cp932", ["薬剤", "変化量"], ["対照", "新薬"]),
        ("cp949", ["약물", "변화량"], ["대조군", "실험군"]),
        ("cp1252", ["Geschlecht", "Größe"], ["männlich", "weiblich"]),
        ("cp1252", ["site", "°C"], ["a", "b"]),
        ("utf-16", ["år", "上"], ["a", "b"]),
    ],
)
def test_words_settle_the_encoding(read, values, tmp_path, encoding, names, levels):
    rows = "".join(f"{levels[n % 2]},{30 + n}\n" for n in range(12))
    table = read(f"{','.join(names)}\n{rows}".encode(encoding))
    assert table.names == names
    assert values(table, names[0]) == levels * 6
    if guess := guessed_encoding(tmp_path / "t.csv"):
        assert guess[0] == encoding
        assert names[1] in guess[1]
    assert bool(guess) == (encoding != "utf-16")


@pytest.mark.parametrize(
    ("encoding", "text", "word"),
    [
        ("cp949", "sex,y\n" + "남,1\n여,2\n" * 6, "남"),
        ("cp949", f"id,성별\n{NUMBERS}", "성별"),
        ("cp1251", f"Возраст,Гемоглобин\n{NUMBERS}", "Возраст"),
        ("cp1250", "sex,y\n" + "mężczyzna,1\nkobieta,2\n" * 6, "mężczyzna"),
        ("cp1250", "léčba,výška\n" + "před,1\nžádná,2\n" * 6, "léčba"),
        ("cp1254", "yaş_aralığı,ölçüm\n" + "kadın,1\nçocuk,2\n" * 6, "yaş_aralığı"),
        ("mac-roman", "g,y\n" + "traité,1\ntémoin,2\n" * 6, "traité"),
        ("cp1251", "sex,y\n" + "м,1\nж,2\n" * 6, "м"),
        ("cp932", "sex,y\n" + "男性,1\n女性,2\n" * 6, "男性"),
        ("cp932", f"x,y\n{NUMBERS}対照群の患者,2\n", "対照群の患者"),
    ],
    ids=lambda value: value[:8],
)
def test_few_letters_are_asked_about(read, encoding, text, word):
    with pytest.raises(Doubt, match=f'"{word}[^"]*" with `encoding: {encoding}`') as error:
        read(text.encode(encoding))
    assert error.value.key == "encoding"
    table = read(text.encode(encoding), encoding=encoding)
    assert word in [*table.names, *table.columns[table.names[0]].cells.to_pylist()]


def test_one_western_heading_over_many_numbers_needs_no_setting(read):
    assert read(f"Größe,Gewicht\n{NUMBERS}".encode("cp1252")).names == ["Größe", "Gewicht"]


def test_utf8_is_found_after_much_ascii(read, values):
    assert values(read("g,y\n" + "a,1\n" * 100_000 + "Tromsø,2\n" * 3), "g")[-1] == "Tromsø"
