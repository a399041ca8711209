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
        ("cp949", "약물,변화량\n" + "실험군,1\n대조군,2\n" * 9 + "똠방,3\n", "약물"),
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


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Größe", "Gewicht"]),
        ("cp1252", ["Temp °C", "µg/L"]),
        ("cp1252", ["ålder", "kön"]),
        ("cp1251", ["Возраст", "Гемоглобин"]),
        ("cp932", ["変化量", "薬剤"]),
    ],
)
def test_many_numbers_do_not_drown_the_headings(read, encoding, names):
    assert read(f"{','.join(names)}\n{NUMBERS}".encode(encoding)).names == names


def test_utf8_is_found_after_much_ascii(read, values):
    assert values(read("g,y\n" + "a,1\n" * 100_000 + "Tromsø,2\n" * 3), "g")[-1] == "Tromsø"
