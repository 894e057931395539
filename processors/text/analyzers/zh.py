"""Chinese. The index holds characters and bigrams, so only queries are segmented into words."""

import re

from processors.text.analyzers._analyzer import Analyzer, word_list
from processors.text.words import HAN

ANALYZER = Analyzer("zh", re.compile(f"[{HAN}]"), str, frozenset(word_list("zh.common.txt")))


def segment(run: str) -> list[str]:
    import rjieba  # its dictionary is large, and many services never see Chinese

    return list(rjieba.cut(run))
