import json
from typing import NamedTuple

import pytest

from bovw.cli.main import main


class Ended(NamedTuple):
    status: object  #: 0, click's 2, or the message that Python prints before exiting with 1
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.status
        return json.loads(self.out)


@pytest.fixture
def bovw_command(capsys, tmp_path, monkeypatch):
    """Runs the real entry point in a scratch folder. What would be a traceback fails the test."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Ended(ended.value.code, *capsys.readouterr())

    return run
