import pytest
import torch

from nbest.errors import InputError
from nbest.nmt.devices import count_gpus, pick_device


@pytest.mark.parametrize(
    ("gpus", "name", "expected"),
    [(0, "auto", "cpu"), (2, "auto", "cuda:0"), (2, "cpu", "cpu"), (2, "cuda", "cuda:0"), (2, "cuda:1", "cuda:1")],
)
def test_names_resolve(monkeypatch, gpus, name, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    assert str(pick_device(name)) == expected


@pytest.mark.parametrize(("name", "message"), [("gpu", "unknown"), ("cuda:-1", "unknown"), ("cuda:99", "sees")])
def test_other_names_are_refused(name, message):
    with pytest.raises(InputError, match=message):
        pick_device(name)


def test_a_gpu_under_a_driver_that_is_too_old_does_not_count(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert (count_gpus(), str(pick_device("auto"))) == (0, "cpu")
    with pytest.raises(InputError, match="--device cpu"):
        pick_device("cuda")
