from argparse import Namespace

import pytest

from ops.files.reader import Rejections, read_rows


@pytest.fixture
def read(tmp_path):
    """The rows of a file's content, under the flags of a command."""

    def read(content, shape="objects", rejected=0, **flags):
        path, rejections = tmp_path / "input", Rejections()
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        rows = [row for _, row in read_rows(str(path), shape, rejections, Namespace(**{"best": None} | flags))]
        assert rejections.count == rejected
        return rows

    return read
