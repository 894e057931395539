"""Letting go of the GIL inside a kernel, if its work is long enough to be worth it.

In a busy service each handover wakes a thread twice, which takes longer than most of a search's twenty kernels do.
Numba's own `nogil` cannot tell those from the long ones.
"""

from typing import Any

from numba import njit, types

from processors.text.tokens import signed

_LONG = 30_000  # steps

_external: Any = types.ExternalFunction
_save_thread = _external("PyEval_SaveThread", types.intp())
_restore_thread = _external("PyEval_RestoreThread", types.void(types.intp))


@njit(cache=True)
def let_go(steps: int) -> int:
    """For a kernel that only Python calls. Nothing may raise until take_back(). A step is the cost of one posting."""
    state: int = _save_thread() if steps >= _LONG else signed(0)
    return state


@njit(cache=True)
def take_back(state: int) -> None:
    if state:
        _restore_thread(state)
