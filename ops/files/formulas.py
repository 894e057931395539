"""Keeping users' text from running as a spreadsheet formula, and undoing that."""

import re

_SIGNS = r"=+\-@＝＋－＠"
# A spreadsheet that expects semicolons or tabs starts a cell after each one, and after a line end, quoted or not.
_FORMULA = re.compile(rf"^(?=[\s']*+[{_SIGNS}])|(?<=[;\t\r\n])(?=[ '\"]*+(?:[=@]|[{_SIGNS}][^;\t\r\n]*?\w[(|]))")
_DEFUSED = re.compile(rf"(?:^|(?<=[;\t\r\n]))'(?=[\s'\"]*+[{_SIGNS}])")
_KEPT_AS_TEXT = re.compile(r'="([\d +]+)"')


def defuse(text: str) -> str:
    """Put an apostrophe wherever a formula could start."""
    return _FORMULA.sub("'", text)


def restore(cell: str) -> str:
    """The text of a defused cell, or of ="007", which is how exports keep leading zeros."""
    kept = _KEPT_AS_TEXT.fullmatch(cell)
    return kept[1] if kept else _DEFUSED.sub("", cell)
