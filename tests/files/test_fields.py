"""Scales, paths and lists."""

import json

import pytest

from ops.cli import run
from topics.errors import MolvaError


def test_a_late_score_above_five_stops_before_anything_is_published(local, tmp_path, capsys):
    (path := tmp_path / "r.csv").write_text("id,score\n" + "".join(f"{n},5\n" for n in range(2500)) + "x,5.5\n")
    assert run(["publish", "reviews", str(path), "--url", local.url]) == 2
    assert "5.5 on line 2502" in (said := capsys.readouterr().err) and "--best" in said
    local.settle()
    assert not list(local.items("/v1/reviews"))


def test_rows_that_were_held_back_come_in_their_order(read):
    assert [row["id"] for row in read("id,score\n" + "".join(f"{n},5\n" for n in range(999)), "reviews")] == list(
        map(str, range(999))
    )


@pytest.mark.parametrize(
    "name",
    [
        "Rating out of 10",
        "User_Rating_out_of_10",
        "Score (1-10)",
        "Score /10",
        "Оценка из 10",
        "Puan (10 üzerinden)",
        "评分（满分10分）",
    ],
)
def test_a_header_gives_the_scale(read, name):
    assert read(f"id;{name}\n1;5\n", "reviews") == [{"id": "1", "rating": 5, "best": 10}]


def test_a_row_s_own_scale_outranks_the_flag_and_that_the_header(read):
    rows = read("id,Rating (1-5),best\n1,4/5,\n2,9,20\n3,9,\n", "reviews", best=10)
    assert [row["best"] for row in rows] == [5, 20, 10]
    text = "text,rating\nx,4\n"
    assert read(text, "reviews", make_ids=True, best=10)[0]["id"] == read(text, "reviews", make_ids=True)[0]["id"]


@pytest.mark.parametrize("path", ["shop.lines.1.no", "shop.lines[1].no", "$.Shop.Lines.1.NO"])
def test_a_path_leads_into_objects_lists_and_cells_of_json(read, path):
    shop = {"lines": [{"no": "555 0100"}, {"no": "555 0101"}]}
    as_json, as_python = json.dumps(shop).replace('"', '""'), repr(shop)
    for text in (
        json.dumps({"id": 1, "name": "a", "shop": shop}),
        *(f'id,name,shop\n1,a,"{c}"' for c in (as_json, as_python)),
    ):
        assert read(text, map=[f"phone={path}"])[0]["phone"] == "555 0101"
        assert read(text, map=["phone=shop.lines.no"]) == [{"id": "1", "name": "a", "phone": ["555 0100", "555 0101"]}]
        assert read(text, map=["city=shop.lines.no"])[0]["city"] == "555 0100"


@pytest.mark.parametrize("text", ['{"id": 1, "name": "a", "at": {"town": "x"}}', 'id,name,at\n1,a,"{""town"": ""x""}"'])
@pytest.mark.parametrize(
    ("mapping", "named"), [("city=town", "'town'"), ("city=at.twon", "at.twon"), ("cty=at", "cty")]
)
def test_a_map_that_matches_nothing_stops_the_command(read, text, mapping, named):
    with pytest.raises(MolvaError, match=named):
        read(text, map=[mapping])


def test_a_mapped_path_may_be_in_few_records_or_always_null(read):
    records = [{"id": n, "name": "a", "x": {"none": None}} for n in range(500)] + [
        {"id": "z", "name": "a", "y": {"t": "Ur"}}
    ]
    rows = read(json.dumps(records), map=["city=y.t", "region=x.none"])
    assert (len(rows), rows[-1]["city"]) == (501, "Ur")


def test_json_in_which_no_record_has_an_id_stops_as_a_table_does(read):
    with pytest.raises(MolvaError, match="--make-ids"):
        read('[{"text": "a"}, {"text": "b"}]', "reviews")


def test_every_column_is_accounted_for(read, capsys):
    read('{"id": 1, "Stars": 4, "mood": "ok"}\n{"id": 2, "text": "x", "user": {"name": "Guest", "age": 9}}', "reviews")
    assert [line.partition(": ")[2] for line in capsys.readouterr().err.splitlines()] == [
        "read id, rating from 'Stars', text, author from 'user.name'",
        "left over, and kept as attributes: 'mood', 'user'",
    ]


@pytest.mark.parametrize(
    ("field", "cell", "value"),
    [
        ("category", "Restaurants, Noodles, Thai", ["Restaurants", "Noodles", "Thai"]),
        ("category", "Bars (Wine, Beer)|Cafe", ["Bars (Wine, Beer)", "Cafe"]),
        ("category", "Bars (Wine, Beer)", "Bars (Wine, Beer)"),
        ("category", "面馆、小吃", ["面馆", "小吃"]),
        ("category", "['Cafe' 'Bar']", ["Cafe", "Bar"]),
        ("phone", "78430001234.0", "78430001234"),
        ("phone", "7,8430001234E+10", "78430001234"),
        ("phone", "555 0100, 555 0101", ["555 0100", "555 0101"]),
        ("phone", "555 0100, ext. 5", "555 0100, ext. 5"),
        ("url", "http://a.example/?x=1,2; www.b.example", ["http://a.example/?x=1,2", "www.b.example"]),
        ("aliases", "Alder, Inc.; Ольха", ["Alder, Inc.", "Ольха"]),
        ("closed", "да", True),
        ("closed", "open", False),
    ],
)
def test_a_cell_gives_its_list_or_value(read, field, cell, value):
    assert read(f"id\tname\t{field}\n1\ta\t{cell}\n")[0][field] == value


def test_a_column_that_means_something_else_stays_an_attribute(read):
    assert read("id,name,closed\n1,a,Mondays\n") == [{"id": "1", "name": "a", "attributes": {"closed": "Mondays"}}]
    assert read('{"id": 1, "name": "a", "phone": 78430001234.0}')[0]["phone"] == "78430001234"


@pytest.mark.parametrize(
    ("cell", "count"), [("1,204", 1204), ("1\xa0204", 1204), ("12 people found this helpful", 12), ("[2, 3]", 2)]
)
def test_helpful_votes_are_counted(read, cell, count):
    assert read(f"id\ttext\thelpful\n1\tx\t{cell}\n", "reviews")[0]["helpful"] == count


@pytest.mark.parametrize(
    ("text", "own", "reply"),
    [
        ("Cold soup. Response from the owner: We are sorry.", "Cold soup.", "We are sorry."),
        ("Суп остыл. Ответ компании: Извините.", "Суп остыл.", "Извините."),
        ("汤凉了。【商家回复】：很抱歉。", "汤凉了。", "很抱歉。"),
        ("I got no response from the owner: avoid it.", "I got no response from the owner: avoid it.", None),
        ("问了以后商家回复：没货。", "问了以后商家回复：没货。", None),
    ],
)
def test_a_pasted_reply_is_not_the_author_s_text(read, text, own, reply):
    [row] = read(f"id\ttext\n1\t{text}\n", "reviews")
    assert (row["text"], row.get("reply")) == (own, reply)


def test_the_flag_names_the_object_of_reviews_that_name_none(read):
    rows = read("id,text,company\n1,x,\n2,x,Birch\n", "reviews", object="maps:7")
    assert [row["object"] for row in rows] == [{"id": "maps:7"}, {"name": "Birch"}]


def test_shop_and_source_have_their_osm_meanings_only_among_its_tags(read):
    assert read("id,name,shop,source\n1,Pan,Alder,feed\n") == [
        {"id": "1", "name": "Pan", "shop": "Alder", "source": "feed"}
    ]
    assert read("@id,name,shop,source\nn1,Alder,bakery,survey\n") == [
        {"id": "n1", "name": "Alder", "category": "bakery", "attributes": {"source": "survey"}}
    ]
