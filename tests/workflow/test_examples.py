"""`twinfer init --example`."""

import pytest

from studies import ROOT
from twinfer.cli import main

EXAMPLES = sorted(path.parents[1].name for path in ROOT.glob("examples/*/config/config.yaml"))


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_is_copied_whole_and_passes_its_checks(name, tmp_path):
    main(["init", str(tmp_path), "--example", name])
    source = ROOT / "examples" / name
    for file in [source / "config/config.yaml", *source.glob("data/raw/*.csv")]:
        assert (tmp_path / file.relative_to(source)).read_bytes() == file.read_bytes()
    main(["check", str(tmp_path)])


def test_an_example_overwrites_nothing(tmp_path):
    (tmp_path / "data/raw").mkdir(parents=True)
    (tmp_path / "data/raw/export.csv").write_text("mine")
    with pytest.raises(SystemExit, match=r"export\.csv exists already"):
        main(["init", str(tmp_path), "--example", "trial"])
    assert (tmp_path / "data/raw/export.csv").read_text() == "mine"
    assert not (tmp_path / "config").exists()


def test_an_unknown_example_names_the_known_ones(tmp_path):
    with pytest.raises(SystemExit, match=r"no example .*trial"):
        main(["init", str(tmp_path), "--example", "../config"])
