"""How fast a model reads and writes on this machine, how fast the machine could go, and the energy if it is metered."""

import time
import timeit
from collections.abc import Iterator
from typing import Any

import cpuinfo
import torch

from lab.pretrained._loading import Loaded
from lab.pretrained._power import Meter, find_meter
from lab.pretrained._prediction import greedy
from lab.text.corpus import read_corpus

LONG_PROMPT, SHORT_PROMPT, STEPS, BATCHES = 256, 8, 24, (1, 4, 16, 64)
IDLE_SECONDS = 3


def _limits() -> dict[str, float]:
    """The best of five tries at a product that is all arithmetic, and at one that is all fetching from memory."""
    square, tall, vector = torch.rand(2048, 2048), torch.rand(65536, 2048), torch.rand(2048)
    multiplying = min(timeit.repeat(lambda: square @ square, number=1, repeat=5))
    fetching = min(timeit.repeat(lambda: tall @ vector, number=1, repeat=5))
    return {"flops_per_second": 2 * 2048**3 / multiplying, "bytes_per_second": tall.nbytes / fetching}


def timed_steps(steps: Iterator[object], count: int, meter: Meter | None) -> dict[str, Any]:
    """The seconds that each step took, and the joules of them all."""
    seconds, readings = [], [meter.joules()] if meter else []
    for _ in range(count):
        start = time.perf_counter()
        next(steps)
        seconds.append(round(time.perf_counter() - start, 6))
        readings += [meter.joules()] if meter else []
    return {"seconds": seconds, "joules": readings[-1] - readings[0] if meter else None}


def measure_speed(model: Loaded, limit: int | None) -> dict[str, Any]:
    meter, ids = find_meter(), torch.tensor(model.encode(read_corpus()[:10_000]))
    idle = timed_steps(map(time.sleep, [1] * IDLE_SECONDS), IDLE_SECONDS, meter) if meter else None
    prefills = (next(greedy(model, ids[None, :LONG_PROMPT])) for _ in range(4))
    next(prefills)  # a first pass also pays for setting things up
    prefill, decode = timed_steps(prefills, 3, meter), []
    for batch in BATCHES:
        steps = greedy(model, ids[: batch * SHORT_PROMPT].view(batch, -1))
        next(steps)  # the prefill
        decode.append({"batch": batch, "prompt": SHORT_PROMPT, **timed_steps(steps, STEPS, meter)})
    return {
        "processor": cpuinfo.get_cpu_info().get("brand_raw", "unknown"),
        "threads": torch.get_num_threads(),
        **_limits(),
        "sensor": "RAPL" if meter else None,
        "idle": idle,
        "prefill": {"prompt": LONG_PROMPT, **prefill},
        "decode": decode,
    }
