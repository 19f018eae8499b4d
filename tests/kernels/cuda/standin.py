"""A strict stand-in for CuPy, backed by NumPy and the emulator.

It offers only functions that CuPy has. As in CuPy, its arrays do not mix with host arrays, belong to one GPU,
start out as rubbish, and reduce to 0-d arrays. It also counts what crosses the bus and what is allocated.
"""

import operator
import threading
import weakref
from collections import Counter
from functools import partial
from types import SimpleNamespace

import numpy as np

from tests.kernels.cuda import emulator

#: Functions that take no array, and functions that take only arrays on the GPU.
CREATORS = ("arange", "empty", "eye", "full", "ones", "zeros")
FUNCTIONS = (
    *("ascontiguousarray", "bincount", "clip", "concatenate", "count_nonzero", "einsum", "flatnonzero"),
    *("gradient", "minimum", "partition", "sqrt", "square", "where"),
    *("abs", "copysign", "exp", "full_like", "log", "stack", "unique"),
)
METHODS = ("all", "argmin", "astype", "clip", "copy", "max", "mean", "min", "ravel", "reshape", "sum", "take")
DTYPES = ("float32", "float64", "int32", "int64", "uint8")


class Array:
    """An array on a GPU."""

    __cuda_array_interface__ = None
    __array_ufunc__ = None  # NumPy's operators defer to ours
    __hash__ = None

    def __init__(self, cupy, values):
        self._cupy, self._values, self._gpu = cupy, values, cupy.cuda.runtime.getDevice()
        self.shape, self.dtype, self.ndim = values.shape, values.dtype, values.ndim
        self.size, self.nbytes = values.size, values.nbytes
        self.data = SimpleNamespace(ptr=values.ctypes.data)

    def __array__(self, *arguments, **options):
        raise TypeError("Implicit conversion to a NumPy array is not allowed.")

    def __len__(self):
        return len(self._values)

    def __getattr__(self, name):
        if name not in METHODS:
            raise AttributeError(name)
        return lambda *arguments, **options: self._cupy.apply(
            getattr(np.ndarray, name), self, *arguments, **options
        )

    @property
    def T(self):
        return self._cupy.apply(np.transpose, self)

    def __getitem__(self, index):
        return self._cupy.apply(operator.getitem, self, self._uploaded(index))

    def __setitem__(self, index, values):
        self._cupy.apply(operator.setitem, self, self._uploaded(index), values)

    def __matmul__(self, other):
        def multiply(*factors):  # as under CUPY_TF32=1, which keeps 10 bits of a float32's fraction
            if self._cupy.tf32 and self.dtype == np.float32:
                factors = [(factor.view(np.int32) & -(2**13)).view(np.float32) for factor in factors]
            return np.matmul(*factors)

        return self._cupy.apply(multiply, self, other)

    def get(self):
        self._cupy.downloads.append(self.nbytes)
        return self._values.copy()

    def tolist(self):
        return self.get().tolist()

    def set(self, host):
        assert (host.shape, host.dtype) == (self.shape, self.dtype)
        self._cupy.uploads.append(self.nbytes)
        self._values[...] = host

    def _uploaded(self, index):
        """An index is the one place where CuPy takes a host array."""
        return self._cupy.asarray(index) if isinstance(index, np.ndarray) else index


def _add_operator(name):
    def method(self, *others):
        return self._cupy.apply(getattr(np.ndarray, name), self, *others)

    setattr(Array, name, method)


for _name in ("add", "sub", "mul", "truediv", "floordiv", "pow", "and"):
    for _form in ("", "r", "i"):
        _add_operator(f"__{_form}{_name}__")
for _name in ("eq", "ne", "lt", "le", "gt", "ge", "neg", "abs"):
    _add_operator(f"__{_name}__")
for _kind in (bool, int, float):
    setattr(Array, f"__{_kind.__name__}__", lambda self, kind=_kind: kind(self.get()))


class Cupy:
    """The module, for GPUs of one architecture. `edit` changes the CUDA source before it is compiled."""

    __version__ = "stand-in"

    def __init__(self, architecture=90, *, memory=2**34, tf32=False, edit=lambda source: source):
        self.architecture, self.memory, self.tf32, self._edit = architecture, memory, tf32, edit
        self.uploads, self.downloads, self.launches = [], [], Counter()
        self.peak_bytes, self._allocations = 0, {}
        thread = threading.local()
        stream = SimpleNamespace(record=lambda: None, wait_event=lambda event: None)
        self.cuda = SimpleNamespace(
            Device=lambda index: SimpleNamespace(
                use=lambda: setattr(thread, "gpu", index), compute_capability=str(architecture)
            ),
            get_current_stream=lambda: stream,
            nvrtc=SimpleNamespace(getVersion=lambda: (12, 9)),
            runtime=SimpleNamespace(
                getDevice=lambda: getattr(thread, "gpu", 0),
                getDeviceProperties=lambda index: {"name": b"Emulator"},
                memGetInfo=lambda: (self.memory - self._used_bytes(), self.memory),
            ),
        )
        self.add = SimpleNamespace(at=lambda *arguments: self.apply(np.add.at, *arguments))
        self.maximum = partial(self.apply, np.maximum)
        self.maximum.at = partial(self.apply, np.maximum.at)
        self.linalg = SimpleNamespace(solve=partial(self.apply, np.linalg.solve))
        self.pool = SimpleNamespace(
            free_all_blocks=lambda: None,
            free_bytes=lambda: 0,
            get_limit=lambda: 0,
            used_bytes=self._used_bytes,
        )

    def __getattr__(self, name):
        if name in DTYPES:
            return getattr(np, name)
        if name not in CREATORS + FUNCTIONS:
            raise AttributeError(f"The stand-in has no {name}. If CuPy has it, add it to the list.")
        function = _rubbish if name == "empty" else getattr(np, name)
        return lambda *arguments, **options: self.apply(function, *arguments, **options)

    def get_default_memory_pool(self):
        return self.pool

    def asarray(self, values, dtype=None, order=None):
        if isinstance(values, Array):
            elsewhere = values._gpu != self.cuda.runtime.getDevice()
            return self._wrap(np.asarray(values._values, dtype, order, copy=elsewhere or None))
        copy = np.array(values, dtype, order=order)
        self.uploads.append(copy.nbytes)
        return self._wrap(copy)

    def RawModule(self, *, code, options):
        def launch(name, grid, block, arguments):
            self.launches[name] += 1
            emulator.launch(self._edit(code), self.architecture, name, *grid, *block, self._unwrap(arguments))

        return SimpleNamespace(get_function=lambda name: lambda *arguments: launch(name, *arguments))

    def apply(self, function, *arguments, **options):
        """Call a NumPy function on arrays of the current GPU."""
        options = {name: self._unwrap(value) for name, value in options.items()}
        return self._wrap(function(*self._unwrap(arguments), **options))

    def _unwrap(self, value):
        if isinstance(value, np.ndarray):
            raise TypeError("Unsupported type <class 'numpy.ndarray'>")
        if isinstance(value, list | tuple):
            return type(value)(map(self._unwrap, value))
        if not isinstance(value, Array):
            return value
        if value._gpu != self.cuda.runtime.getDevice():
            raise ValueError("The array is on another GPU than the current one.")
        return value._values

    def _wrap(self, value):
        if isinstance(value, list | tuple):
            return type(value)(map(self._wrap, value))
        if not isinstance(value, np.ndarray | np.generic):
            return value
        value = np.asarray(value)
        owner = value if value.base is None else value.base
        if id(owner) not in self._allocations:
            self._allocations[id(owner)] = owner.nbytes
            weakref.finalize(owner, self._allocations.pop, id(owner))
            self.peak_bytes = max(self.peak_bytes, self._used_bytes())
        return Array(self, value)

    def _used_bytes(self):
        return sum(self._allocations.copy().values())


def _rubbish(shape, dtype):
    return np.full(shape, 113, dtype)
