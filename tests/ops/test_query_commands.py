import json

from ops.cli import run


def test_search_pages_up_to_the_limit_and_shows_plain_text_in_a_table(local, capsys):
    local.publish("reviews", [{"id": n, "rating": 1 + n % 2, "text": f"Fish & chips {n}"} for n in range(240)])
    local.settle()
    assert run(["search", "chips", "--filter", "rating:2", "--limit", "110", "--url", local.url]) == 0
    out, err = capsys.readouterr()
    found = {int(json.loads(line)["id"]) for line in out.splitlines()}
    assert (len(found), {n % 2 for n in found}, err) == (110, {1}, "120 found\n")
    assert run(["search", "chips", "7", "--format", "table", "--url", local.url]) == 0
    assert capsys.readouterr().out.splitlines()[2].endswith("Fish & chips 7")
    for flags, told in (([], "240 found\nchipz was read as chips\n"), (["--exact"], "0 found\n")):
        assert run(["search", "chipz", *flags, "--url", local.url]) == 0
        assert capsys.readouterr().err == told
    assert run(["search", "--filter", "colour:red", "--url", local.url]) == 2
    assert "colour" in capsys.readouterr().err


def test_export_shows_the_telling_columns_in_a_table(local, capsys):
    local.publish("reviews", [{"id": "a", "text": "Fine bread"}])
    local.publish("objects", [{"id": "b", "name": "Lantern"}])
    local.publish("pages", [{"url": "https://a.example/", "title": "Hours", "text": "From seven"}])
    for kinds, shown in ("reviews", "published"), ("objects", "Lantern"), ("pages", "From seven"):
        assert run(["export", kinds, "--format", "table", "--url", local.url]) == 0
        assert shown in capsys.readouterr().out
