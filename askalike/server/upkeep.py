"""The work that a write leaves for later, so that no request waits for it.

Run as a script, this module rebuilds or trains the index that its argument names.
"""

import asyncio
import os
import sys
from contextlib import suppress

import anyio

from askalike import AskalikeError, Index, IndexBusyError
from askalike.server.replies import log

PURGE_SECONDS = 30
_FAILED = "The index has grown, but could not be rebuilt or trained. %s"


class Upkeep:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._has_grown = asyncio.Event()

    def note_addition(self) -> None:
        self._has_grown.set()

    async def purge_forever(self) -> None:
        """Purge now and then, so that removals share one. The first is for a killed server's."""
        while True:
            await self.purge()
            await anyio.sleep(PURGE_SECONDS)

    async def purge(self) -> None:
        try:
            with suppress(IndexBusyError):
                await anyio.to_thread.run_sync(self._index.purge)
        except Exception as error:
            is_bug = not isinstance(error, AskalikeError)
            log.error("Removed questions could not be purged. %s", error, exc_info=is_bug)

    async def rebuild_when_grown(self) -> None:
        """Rebuild in a child process. If the server stops it, a later addition resumes it."""
        command = [sys.executable, "-P", "-m", __name__, os.fspath(self._index.path)]
        # A rebuild may use every core, and not only this process's share.
        env = {name: value for name, value in os.environ.items() if name != "ASKALIKE_THREADS"}
        while await self._has_grown.wait():
            self._has_grown.clear()
            try:
                with suppress(IndexBusyError):
                    if await anyio.to_thread.run_sync(self._index.needs_upkeep):
                        run = await anyio.run_process(command, stderr=None, check=False, env=env)
                        if said := run.stdout.decode(errors="replace").strip():
                            log.info("%s", said)
            except (AskalikeError, OSError) as error:
                log.warning(_FAILED, error)


if __name__ == "__main__":
    try:
        with suppress(IndexBusyError, KeyboardInterrupt), Index.open(sys.argv[1]) as index:
            print(*index.upkeep().notes)
    except AskalikeError as failure:
        print(_FAILED % failure)
