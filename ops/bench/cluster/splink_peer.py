"""The peer: Splink on DuckDB, which cleans, trains with no labels, predicts and clusters."""

from pathlib import Path
from typing import Any

from ops.bench.harness.measure import measure

_TEXT = ("source", "id", "name", "address", "city", "country", "phone", "url", "category")
_COLUMNS = dict.fromkeys(_TEXT, "VARCHAR") | {"lat": "DOUBLE", "lon": "DOUBLE"}

_CLEAN = r"""
create table companies as
with cleaned as (select source || ':' || id as unique_id, country, lower(city) as city, category, url as site, lat, lon,
    trim(regexp_replace(lower(name), '\b(llc|the|ltd)\b|ооо|şti|有限公司|（.*）|[^\pL\pN ]', '', 'g')) as name,
    nullif(right(regexp_replace(phone, '\D', '', 'g'), 10), '') as phone,
    nullif(regexp_extract(address, '\d+'), '') as house,
    nullif(regexp_replace(lower(address),
        '\b(street|st|suite|caddesi|cad|cd|no|kat|mah)\b|улица|ул\.|дом|д\.|офис|^.*区|[^\pL]', '', 'g'), '') as street
from read_json($path, columns = $columns))
-- A chain's phone and site would join all its branches.
select * exclude (phone, site), city || street as road,
    case when count(distinct house) over (partition by phone) <= 2 then phone end as phone,
    case when count(distinct house) over (partition by site) <= 2 then site end as site
from cleaned
"""


_PLACE: list[Any] = [
    {"sql_condition": "road_l is null or road_r is null", "is_null_level": True},
    {"sql_condition": "road_l = road_r and house_l = house_r"},
    {"sql_condition": "house_l = house_r and jaro_winkler_similarity(road_l, road_r) > 0.9"},
    {"sql_condition": "abs(lat_l - lat_r) + abs(lon_l - lon_r) < 0.001"},
    {"sql_condition": "else"},
]


def cluster_with_splink(path: Path, out: Path) -> float:
    """Returns the seconds spent on sampling random pairs, which do not grow with the input."""
    import duckdb
    import splink
    import splink.comparison_library as compare

    on: Any = splink.block_on
    connection = duckdb.connect()
    connection.execute("set enable_progress_bar = false")  # it would be printed among the figures
    connection.execute(_CLEAN, {"path": str(path), "columns": _COLUMNS})
    settings = splink.SettingsCreator(
        link_type="dedupe_only",
        # Splink has no cap on a block, so each rule includes the city to keep chains from costing it quadratic time.
        blocking_rules_to_generate_predictions=[
            on("city", "phone"),
            on("city", "site"),
            on("city", "name"),
            on("city", "street", "house"),
            on("city", "house", "substr(name, 1, 4)"),
        ],
        # The model takes its comparisons for independent, so fields that go together are compared as one.
        comparisons=[
            compare.JaroWinklerAtThresholds("name", [0.92, 0.8]).configure(term_frequency_adjustments=True),
            compare.CustomComparison(output_column_name="place", comparison_levels=_PLACE),
            compare.ExactMatch("phone").configure(term_frequency_adjustments=True),
            compare.ExactMatch("site").configure(term_frequency_adjustments=True),
            compare.ExactMatch("category"),
        ],
    )
    linker = splink.Linker(splink.DuckDBAPI(connection).register("companies"), settings, log_level="ERROR")
    linker.training.estimate_probability_two_random_records_match([on("phone", "street", "house")], recall=0.4)
    with measure() as sampling:
        linker.training.estimate_u_using_random_sampling(max_pairs=1e8, seed=1)  # the least that its warning advises
    for rule in (on("road", "house"), on("phone")):
        linker.training.estimate_parameters_using_expectation_maximisation(rule, estimate_without_term_frequencies=True)
    pairs = linker.inference.predict(threshold_match_probability=0.9)
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, 0.9).as_duckdbpyrelation()
    clusters.select("unique_id as id, cluster_id as cluster").create_view("answer")
    connection.execute("copy answer to $out (format json)", {"out": str(out)})
    return sampling.wall
