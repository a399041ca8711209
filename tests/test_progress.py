from twinfer import progress


def test_only_slow_work_shows_its_progress(monkeypatch, capsys):
    now = [0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    advance = progress.Progress(8, "8 sets")
    for now[0] in range(1, 9):
        advance()
    assert capsys.readouterr().err == "37% of 8 sets\n62% of 8 sets\n87% of 8 sets\n"
