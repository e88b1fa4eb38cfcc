"""Lets a process that owns a folder hand it on in good order as it ends.

The SDK does that in a C `atexit` handler, which is not enough here. A `multiprocessing` worker
leaves through `os._exit`, which runs none. And before it runs, Python has reset its signal
handlers, so one of the SIGTERMs that gunicorn sends an ending worker would kill the process.
"""

import atexit
import os
import sys
from types import ModuleType

from ._native import prepare_exit


class _AfterAllHandlers:
    """`atexit` drops its handlers once it has run them all, and before signals are reset."""

    # `multiprocessing` also drops them, without running them, as a worker starts.
    exiting = False

    def __call__(self) -> None:
        self.exiting = True

    def __del__(self) -> None:
        if self.exiting:
            prepare_exit()


def _leave_worker() -> None:
    if sys.modules["multiprocessing"].parent_process():
        prepare_exit()


def _add_finalizer(util: ModuleType) -> None:
    util.Finalize(None, _leave_worker, exitpriority=-sys.maxsize)


def _watch_worker() -> None:
    # A worker has always imported this by now, and other programs need not pay for it.
    if util := sys.modules.get("multiprocessing.util"):
        _add_finalizer(util)
        # A forked worker forgets its finalizers as it starts, and then runs these.
        util.register_after_fork(util, _add_finalizer)


atexit.register(_AfterAllHandlers())
_watch_worker()
os.register_at_fork(after_in_child=_watch_worker)
