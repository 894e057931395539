"""Russian, by the Snowball stemmer."""

import re

from processors.text.analyzers._analyzer import Analyzer, snowball, word_list

ANALYZER = Analyzer(
    "ru",
    re.compile("[а-я]"),
    snowball("russian"),
    frozenset(word_list("ru.common.txt")),
    prefix_letters=5,
    prefix_share=0.5,
)
