"""Link farm detection. A farm is a group of satellite sites that exist to link to one target.

Low TrustRank alone proves nothing, since every obscure site has it. A farm also has a shape: its satellites get links
almost only from each other and the target, and much of their own linking stays within the group.
"""

import msgspec
import numpy as np
from scipy import sparse

from processors.rank.results import Farm
from processors.rank.rules import FarmRules
from processors.rank.walk import Array

_EXAMPLES = 10


def find_farms(
    names: list[str], links: sparse.csr_array, ranks: Array, trust: Array, trusted: Array, rules: FarmRules
) -> tuple[list[Farm], Array]:
    """The farms, and for each site the number of the farm whose satellite it is, or -1."""
    relative = np.where(trusted, np.inf, np.round(trust / ranks, 4))
    suspect, inward = relative <= rules.satellite_trust, links.T.tocsr()
    support = inward @ suspect.astype(float)
    targets = np.flatnonzero((relative <= rules.target_trust) & (support >= rules.min_satellites))
    farms, farm_of = list[Farm](), np.full(len(names), -1, np.int32)
    degrees = np.diff(inward.indptr), np.diff(links.indptr)
    for target in targets[np.argsort(-support[targets], kind="stable")].tolist():
        supporters = inward.indices[inward.indptr[target] : inward.indptr[target + 1]]
        members, insularity, cohesion = _core(links, degrees, target, supporters[suspect[supporters]], rules)
        if len(members) < rules.min_satellites or cohesion < rules.cohesion:
            continue
        new = members[farm_of[members] < 0]
        if farm_of[target] >= 0:  # where all link to all, each is the others' target: that is one farm
            farm_of[new] = farm_of[target]
        elif len(new):
            farm_of[new] = len(farms)
            examples = [names[site] for site in new[:_EXAMPLES].tolist()]
            farms.append(Farm(names[target], 0, examples, float(relative[target]), insularity, cohesion))
    sizes = np.bincount(farm_of[farm_of >= 0], minlength=len(farms)).tolist()
    return [msgspec.structs.replace(farm, satellites=size) for farm, size in zip(farms, sizes, strict=True)], farm_of


def _core(
    links: sparse.csr_array, degrees: tuple[Array, Array], target: int, members: Array, rules: FarmRules
) -> tuple[Array, float, float]:
    """Repeatedly drop supporters with too many links outside the group. Returns the rest, insularity and cohesion."""
    group = np.sort(np.append(members, target))
    rows = links[group]
    places = np.minimum(np.searchsorted(group, rows.indices), len(group) - 1)
    inside = group[places] == rows.indices
    sources, targets = np.repeat(np.arange(len(group)), np.diff(rows.indptr))[inside], places[inside]
    in_degree, out_degree = degrees[0][group], np.maximum(degrees[1][group], 1)
    kept, is_target = np.ones(len(group), bool), group == target
    while True:
        live = kept[sources] & kept[targets]
        in_inside = np.bincount(targets[live], minlength=len(group))
        devotion = np.bincount(sources[live], minlength=len(group)) / out_degree
        staying = is_target | (kept & (in_inside >= rules.insularity * in_degree) & (devotion >= rules.devotion))
        if np.array_equal(staying, kept):
            break
        kept = staying
    kept &= ~is_target
    if not kept.any():
        return group[kept], 0, 0
    insularity = in_inside[kept].sum() / in_degree[kept].sum() if in_degree[kept].any() else 1
    return group[kept], round(float(insularity), 3), round(float(devotion[kept].mean()), 3)
