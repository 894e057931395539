"""The file in a data directory or store that names its format."""

from pathlib import Path

from topics.packing import FORMAT, check_format

FORMAT_FILE = "MOLVA_FORMAT"


def check_formats(folder: Path) -> None:
    """Refuse a folder in which anything comes from a later release, before any of it is touched."""
    for depth in range(4):
        for stamp in folder.glob("*/" * depth + FORMAT_FILE):
            check_stamp(stamp)


def stamp_format(folder: Path) -> None:
    stamp = folder / FORMAT_FILE
    if not stamp.exists() or stamp.read_bytes() != b"%d\n" % FORMAT:  # on a full disk, rewriting would empty it
        stamp.write_text(f"{FORMAT}\n")


def check_stamp(stamp: Path) -> None:
    """Every release writes a number. Anything else is left by a power cut, and is written again."""
    if stamp.exists() and (found := stamp.read_bytes().strip()).isdigit():
        check_format(int(found), str(stamp.parent))
