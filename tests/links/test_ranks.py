"""Ranks of sites: against NetworkX, and by behaviour."""

import random

import networkx as nx
import numpy as np
import pytest

from processors.rank.rules import RankRules
from processors.rank.sites import SiteGraph, best_first, rank_sites
from processors.rank.walk import Walker
from processors.rules import RuleSet
from topics.internal.links import Seeds

RULES = RuleSet().get(RankRules)


def ranked(edges, seeds=None, walker=None):
    names = list(dict.fromkeys(site for edge in edges for site in edge))
    places = {name: n for n, name in enumerate(names)}
    ends = np.array([[places[a], places[b]] for a, b in edges], int).reshape(-1, 2)
    graph, _ = SiteGraph.of(names, ends[:, 0], ends[:, 1])
    return graph.names, rank_sites(graph, seeds or Seeds(), walker or Walker(RULES))


def web(rng, size=300):
    """Honest sites, the first of them the best known."""
    sites = [f"h{n}" for n in range(size)]
    weights = [1 / (n + 5) for n in range(size)]
    return sites, [(site, other) for site in sites for other in rng.choices(sites, weights, k=rng.randrange(16))]


def spam_of(names, ranks):
    return {name for name, spam in zip(names, ranks.spam, strict=True) if spam}


@pytest.mark.parametrize("seed", range(5))
def test_rank_and_trust_agree_with_networkx(seed):
    sites, edges = web(random.Random(seed), 80)
    names, ranks = ranked(edges, Seeds(sites[:3]))
    graph = nx.DiGraph(edges)
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    assert any(degree == 0 for _, degree in graph.out_degree)
    for found, jump in ((ranks.rank, None), (ranks.trust, dict.fromkeys(sites[:3], 1))):
        wanted = nx.pagerank(graph, personalization=jump, tol=1e-12, max_iter=500)
        assert dict(zip(names, found, strict=True)) == pytest.approx(wanted, abs=1e-7)


@pytest.mark.parametrize("shape", ["one way", "wheel", "clique", "camouflaged"])
def test_a_farm_is_found_and_leaves_every_other_rank_as_it_was(shape):
    rng = random.Random(3)
    sites, edges = web(rng)
    edges.append((sites[-1], "shop"))
    farm = [f"s{n}" for n in range(40)]
    spam = [(site, "shop") for site in farm]
    if shape in ("wheel", "camouflaged"):
        spam += [("shop", site) for site in farm]
    if shape == "clique":
        spam += [(a, b) for a in farm for b in farm]
    if shape == "camouflaged":
        spam += [(site, other) for site in farm for other in rng.sample(sites, 3) + rng.sample(farm, 2)]
    names, ranks = ranked(edges + spam, Seeds(sites[:10]))
    assert spam_of(names, ranks) == set(farm)
    (evidence,) = ranks.farms
    assert (evidence.target, evidence.satellites, evidence.insularity) == ("shop", 40, 1)
    assert evidence.lift > 2
    clean_names, clean = ranked(edges)
    assert dict(zip(names, ranks.rank, strict=True)) == pytest.approx(
        dict(zip(clean_names, clean.rank, strict=True)) | dict.fromkeys(farm, 0), abs=1e-7
    )


def test_obscure_sites_that_share_a_favourite_among_many_links_are_no_farm():
    rng = random.Random(4)
    sites, edges = web(rng)
    edges += [(f"fan{n}", other) for n in range(40) for other in ("band", *rng.sample(sites, 12))]
    assert not ranked(edges, Seeds(sites[:10]))[1].farms


def test_a_trusted_site_is_never_spam():
    sites, edges = web(random.Random(5))
    farm = [f"s{n}" for n in range(200)]
    names, ranks = ranked(edges + [(site, "shop") for site in farm], Seeds([*sites[:100], "s0"]))
    assert spam_of(names, ranks) == set(farm[1:])


def test_a_site_that_all_link_to_heads_the_ranks_but_no_topic():
    rng, edges = random.Random(6), []
    groups = {topic: [f"{topic}{n}" for n in range(30)] for topic in ("cars", "tea", "chess", "boats")}
    for own in groups.values():
        for site in own:
            edges += [(site, other) for other in ("portal", *rng.sample(own, 5))] + [("portal", site)]
    names, ranks = ranked(edges, Seeds([], {topic: own[:5] for topic, own in groups.items()}))
    assert names[best_first(ranks.rank)[0]] == "portal"
    for topic, own in groups.items():
        assert {names[n] for n in best_first(ranks.topics[topic])[:20]} <= set(own)


def test_a_warm_start_takes_fewer_steps_to_the_same_ranks():
    sites, edges = web(random.Random(7))
    edges += [("h0", "far"), ("far", "farther"), ("farther", "far")]
    seeds, kept = Seeds(sites[:5], {"t": sites[:9]}), {}
    names, _ = ranked(edges, seeds, Walker(RULES, keep=kept.__setitem__))
    ranked(edges, seeds, again := Walker(RULES, recall=kept.get))
    assert max(again.steps.values()) <= 2
    edges.remove(("h0", "far"))
    warm, cold = ranked(edges, seeds, Walker(RULES, recall=kept.get))[1], ranked(edges, seeds)[1]
    assert warm.rank == pytest.approx(cold.rank, abs=1e-7)
    assert warm.topics["t"] == pytest.approx(cold.topics["t"], abs=1e-4)
    assert warm.trust[names.index("far")] == cold.trust[names.index("far")] == 0


def test_an_unknown_seed_is_named_and_an_empty_graph_is_no_error():
    _, ranks = ranked([], Seeds(["gone.test"], {"cars": ["lost.test"]}))
    assert [warning.partition(",")[0] for warning in ranks.warnings] == ["gone.test", "lost.test"]
