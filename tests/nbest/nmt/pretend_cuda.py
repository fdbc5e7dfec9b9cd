"""A pretend CUDA device: the CPU does the arithmetic, and CUDA's rules on where a tensor may be are enforced.

Memory is on the device if its storage is in a set, so views follow their base. Every torch call is checked. It does
not run CUDA's kernels, autocast rules or streams, and its memory is the host's.
"""

import warnings
from contextlib import contextmanager
from weakref import WeakSet

import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

CUDA = torch.device("cuda", 0)
_PROPERTIES = {"device": CUDA, "is_cuda": True, "is_cpu": False}
_MAY_MIX = {"copy_", "__set__", "_has_compatible_shallow_copy_type", "_parse_to", "device"}


class WrongDevice(RuntimeError):
    pass


def names_cuda(value):
    return isinstance(value, str | torch.device) and str(value).startswith("cuda")


def on_host(arguments):
    return tree_map(lambda value: "cpu" if names_cuda(value) else value, arguments)


class Generator(torch.Generator):
    def __new__(cls, device="cpu"):
        return super().__new__(cls, "cpu")

    def __init__(self, device="cpu"):
        self.on_cuda = names_cuda(device)


class PretendCuda(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.storages = WeakSet()
        self.calls = 0
        """Of functions that ran on the device."""
        self.is_full = False
        """If so, nothing more can be moved there."""

    def holds(self, value):
        return isinstance(value, Tensor) and value.untyped_storage() in self.storages

    def place(self, result):
        self.storages.update(leaf.untyped_storage() for leaf in tree_leaves(result) if isinstance(leaf, Tensor))
        return result

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = getattr(function, "__name__", ""), kwargs or {}
        first_there = bool(args) and self.holds(args[0])
        if name == "__get__" and first_there:
            attribute = function.__self__.__name__
            return _PROPERTIES[attribute] if attribute in _PROPERTIES else self.place(function(*args))
        if name in _MAY_MIX:
            return function(*args, **kwargs)
        if name in ("to", "cpu"):
            return self.move(function, args, kwargs)
        if name in ("numpy", "__array__", "pin_memory") and first_there:
            raise WrongDevice(f"{name} needs a tensor on the CPU")
        if name == "pin_memory":
            return args[0].clone()
        there = self.check(name, args, kwargs)
        if kwargs.get("device") is not None:
            there, kwargs = names_cuda(kwargs["device"]), on_host(kwargs)
        if kwargs.get("generator") is not None and getattr(kwargs["generator"], "on_cuda", False) != there:
            raise WrongDevice(f"{name} has a generator of another device")
        self.calls += there
        result = function(*args, **kwargs)
        return self.place(result) if there else result

    def check(self, name, args, kwargs):
        """Whether the call runs on the device. A scalar may stay on the host, and so may the indices of [...]."""
        given = tree_leaves((args[:1] if name == "__deepcopy__" else args, kwargs))
        there = any(map(self.holds, given))
        if name in ("__getitem__", "__setitem__") and self.holds(args[0]):
            given = args[2:]
        if there and any(isinstance(leaf, Tensor) and leaf.dim() and not self.holds(leaf) for leaf in given):
            raise WrongDevice(f"{name} has tensors on both cuda:0 and cpu")
        if there and name in ("lstm", "gru"):
            if not all(part.is_contiguous() for part in tree_leaves(args[1])):
                raise WrongDevice("cuDNN needs a contiguous state")
            if torch.is_grad_enabled() and not args[6]:
                raise WrongDevice("cuDNN gives a recurrent layer gradients only in training mode")
        return there

    def move(self, function, args, kwargs):
        tensor, *rest = tree_leaves((args, kwargs))
        places = [value for value in rest if isinstance(value, str | torch.device | Tensor)]
        was_there = self.holds(tensor)
        there = names_cuda(places[0]) or self.holds(places[0]) if places else was_there and function.__name__ == "to"
        if there and not was_there and self.is_full:
            raise torch.cuda.OutOfMemoryError("CUDA out of memory")
        result = function(*on_host(args), **on_host(kwargs))
        if there != was_there:
            result = result.clone()
        return self.place(result) if there else result


@contextmanager
def pretend_cuda():
    """Within it, the device "cuda" works. Yields the `PretendCuda`."""
    autocast, is_enabled, dtype = torch.autocast, torch.is_autocast_enabled, torch.get_autocast_dtype
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(), PretendCuda() as device:
        warnings.filterwarnings("ignore", "PyTorch was compiled without cuDNN")
        # PyTorch itself must go on believing that there is no GPU, or it would look for a driver.
        patch.setattr("nbest.nmt.devices.count_gpus", lambda: 1)
        patch.setattr(torch.cuda, "get_device_capability", lambda device=None: (9, 0))
        patch.setattr(torch, "Generator", Generator)
        patch.setattr(torch, "autocast", lambda device_type, *args, **kwargs: autocast("cpu", *args, **kwargs))
        patch.setattr(torch, "is_autocast_enabled", lambda device_type="cuda": is_enabled("cpu"))
        patch.setattr(torch, "get_autocast_dtype", lambda device_type: dtype("cpu"))
        yield device
