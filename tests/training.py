"""Catch a training run before it starts."""

import pytest
import toy

from stillhouse.runtime.hardware import Compute
from stillhouse.train import worker


class Killed(BaseException):
    pass


def run_of(folder, settings, monkeypatch, compute=Compute()):
    """The last training run of a config, not started."""

    def capture(run):
        raise Killed(run)

    with monkeypatch.context() as patch, pytest.raises(Killed) as caught:
        patch.setattr(worker, "train_here", capture)
        toy.build(folder, settings, compute)
    run = caught.value.args[0]
    (folder / run.out).mkdir()
    return run
