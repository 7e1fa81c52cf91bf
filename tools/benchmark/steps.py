"""A training step of chapter 4's shape, by the book's model and by PyTorch's stock layers."""

import statistics
import time
from itertools import islice
from unittest import mock

import torch
from measuring import Cost, Row, alone
from torch import Tensor, nn

from lab.models import pretraining
from lab.models.transformer import Transformer, TransformerConfig
from lab.text.corpus import read_corpus

THREADS, WARM_UP, STEPS, ROUNDS = 2, 3, 15, 5


class StockBlock(nn.TransformerEncoderLayer):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__(config.width, config.heads, config.mlp_width, 0.0, "gelu", batch_first=True, norm_first=True)
        self.mask = nn.Transformer.generate_square_subsequent_mask(config.context)

    def forward(self, stream: Tensor) -> Tensor:
        return super().forward(stream, self.mask, is_causal=True)


def stock_transformer(config: TransformerConfig) -> Transformer:
    model = Transformer(config)
    model.blocks = nn.ModuleList(StockBlock(config) for _ in range(config.layers))
    return model


def step_seconds(stock: bool, precision: str) -> float:
    """The median over some steps of `lmbook train`, with batches, clipping and the optimizer included."""
    torch.set_num_threads(THREADS)
    with mock.patch.object(pretraining, "Transformer", stock_transformer if stock else Transformer):
        steps = islice(pretraining.pretrain(read_corpus(), precision=precision), WARM_UP + STEPS)
        ends = [time.perf_counter() for _ in steps]
    return statistics.median(ends[step] - ends[step - 1] for step in range(WARM_UP, len(ends)))


def processor_has_bf16() -> bool:
    return any(present for name, present in torch.cpu.get_capabilities().items() if "bf16" in name)


def row(precision: str, ours: list[Cost], stock: list[Cost], least_speed_up: float, target: str) -> Row:
    """Rivals are compared within a round, because a shared machine changes speed from one minute to the next."""
    work, rival = f"Training step, {precision}", f"stock fp32: {min(stock)}"
    if not ours:
        return Row(work, "not run", rival, "this processor has no bf16", target, None)
    speed_ups = [theirs.seconds / mine.seconds for theirs, mine in zip(stock, ours, strict=True)]
    speed_up = statistics.median(speed_ups)
    outcome = f"{speed_up:.2f} times as fast ({min(speed_ups):.2f} to {max(speed_ups):.2f})"
    return Row(work, str(min(ours)), rival, outcome, target, speed_up >= least_speed_up)


def rows() -> tuple[list[Row], Cost]:
    """Also the fastest stock step, which is the unit for builds."""
    stock, fp32, bf16 = [], [], []
    for _ in range(ROUNDS):
        fp32.append(alone(step_seconds, False, "fp32"))
        stock.append(alone(step_seconds, True, "fp32"))
        if processor_has_bf16():
            bf16.append(alone(step_seconds, False, "bf16"))
    return [row("fp32", fp32, stock, 1, "no slower"), row("bf16", bf16, stock, 2, "twice as fast")], min(stock)
