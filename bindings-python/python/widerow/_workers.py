"""Lets a `multiprocessing` worker that owns a folder hand it on in good order.

Any other process does that in a C `atexit` handler. A worker leaves through `os._exit`, which runs
none, so to the other processes its end would look like a kill.
"""

import os
import sys
from types import ModuleType

from ._native import prepare_exit


def _leave() -> None:
    if sys.modules["multiprocessing"].parent_process():
        prepare_exit()


def _add_finalizer(util: ModuleType) -> None:
    util.Finalize(None, _leave, exitpriority=-sys.maxsize)


def _watch() -> None:
    # A worker has always imported this by now, and other programs need not pay for it.
    if util := sys.modules.get("multiprocessing.util"):
        _add_finalizer(util)
        # A forked worker forgets its finalizers as it starts, and then runs these.
        util.register_after_fork(util, _add_finalizer)


_watch()
os.register_at_fork(after_in_child=_watch)
