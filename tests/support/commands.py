"""Running a command on files in this process."""

import json

from ops.cli import run


def molva(capfd, *arguments):
    status = run(list(map(str, arguments)))
    out, err = capfd.readouterr()
    return status, out, err


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
