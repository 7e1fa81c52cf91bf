"""Bringing pages up to date: side by side, one per core, with progress."""

import os
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from tqdm import tqdm

from lab.files import BookError
from lab.publish import cache
from lab.publish.cache import Execution
from lab.publish.kernel import Kernels
from lab.publish.pages import Page

_MOST_KERNELS = 8  # a page may take 2 GB
_QUIET_SECONDS = 60


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_pages(
    pages: Sequence[Page], command: str, fresh: bool = False, start_within: Mapping[Page, float] | None = None
) -> dict[Page, Execution]:
    """Each page's execution, from the cache where possible. Raises a `BookError` that names every failed page.

    A page that could not start within its `start_within` seconds is named and left out.
    """
    executions = {page: found for page in pages if not fresh and (found := cache.current_execution(page))}
    for page in executions:
        print(f"{page.name}: unchanged")
    waiting = [page for page in pages if page not in executions]
    kernels, began = Kernels(command, fresh), time.monotonic()
    progress = tqdm(total=sum(len(page.code_cells) for page in waiting), unit="cell", leave=False, disable=None)

    def run(page: Page) -> None:
        if start_within and time.monotonic() - began >= start_within[page]:
            progress.write(f"{page.name}: NOT RUN, too little time is left")
            return
        cache.entry_path(page).unlink(missing_ok=True)
        progress.write(f"{page.name}: running")
        started = time.time()
        outputs, used = kernels.run(page, progress.update)
        done = executions[page] = cache.store(page, outputs, used, started, time.time() - started)
        memory = f", {done.peak_bytes / 1e9:.2f} GB" if done.peak_bytes else ""
        progress.write(f"{page.name}: ran in {done.seconds:.0f} s{memory}")

    with progress, ThreadPoolExecutor(min(_cores(), _MOST_KERNELS)) as pool:
        try:
            futures = {pool.submit(run, page): page for page in waiting}
            while unfinished := wait(futures, _QUIET_SECONDS).not_done:
                running = [page.name for future, page in futures.items() if future in unfinished and future.running()]
                progress.write(f"still running: {', '.join(running)}")
        except KeyboardInterrupt:
            pool.shutdown(wait=False, cancel_futures=True)
            kernels.stop()
            raise

    failures = []
    for future in futures:
        try:
            future.result()
        except BookError as error:
            failures.append(error)
    if failures:
        raise BookError("\n".join(map(str, failures)))
    return {page: executions[page] for page in pages if page in executions}
