"""English, by the Snowball stemmer."""

import re

from processors.text.analyzers._analyzer import Analyzer, snowball, word_list

ANALYZER = Analyzer("en", re.compile("[a-z]"), snowball("english"), frozenset(word_list("en.common.txt")))
