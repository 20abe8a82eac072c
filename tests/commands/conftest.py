import json
import shlex

import pytest

from oracle.cli import main


class Shell:
    """Runs commands in a folder of files, and answers a question by pasting the flags that it prints."""

    def __init__(self, folder, capsys):
        self.folder, self.capsys = folder, capsys

    def write(self, files):
        for name, content in files.items():
            (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self

    def run(self, line, *answers):
        """The JSON result, or the message. Each of `answers` is a part of the words of the one to choose."""
        words = shlex.split(line)
        for answer in (*answers, None):
            status = main([*words, "--json"])
            out, err = self.capsys.readouterr()
            if answer is None:
                assert status == 0 or (status, out) == (2, "")
                return err if status else json.loads(out)
            assert status == 2, f"nothing was asked, where {answer!r} was to be chosen"
            offered = [each for each in err.splitlines()[1:] if answer in each]
            assert offered, err
            words += shlex.split(offered[0][offered[0].index(": --") + 1 :])


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Shell(tmp_path, capsys)
