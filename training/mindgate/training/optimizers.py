"""The optimizer and the resumable loop that the encoder, the teacher and the reader use."""

import time
from collections.abc import Callable

import torch
from torch import Tensor, nn

from mindgate.training.encoder.network import Layer
from mindgate.training.workspace import Workspace, say

_WARM_UP, _DECAY = 0.03, 0.6  # shares of the steps
_SAVE_EVERY = 200


def optimize(
    model: nn.Module,
    loss_at: Callable[[int], Tensor],
    steps: int,
    rate: float,
    workspace: Workspace,
    key: object,
) -> None:
    """`loss_at` must depend on the step alone, so that a resumed run ends as an unbroken one."""
    # Muon reaches AdamW's loss in fewer steps, but suits only the matrices inside the layers. On
    # the full BERT's, one of its steps would cost more than the batch.
    layers = [part for part in model.modules() if isinstance(part, Layer) and part.neighbours]
    matrices = [part.weight for one in layers for part in (one.qkv, one.mix, one.up, one.down)]
    learning = (each for each in model.parameters() if each.requires_grad)
    rest = [each for each in learning if all(each is not one for one in matrices)]
    optimizers: list[torch.optim.Optimizer] = [
        torch.optim.AdamW(rest, rate, betas=(0.9, 0.98), weight_decay=0, fused=True)
    ]
    if matrices:
        optimizers.append(
            torch.optim.Muon(matrices, rate, weight_decay=0.05, adjust_lr_fn="match_rms_adamw")
        )
    parts: list[nn.Module | torch.optim.Optimizer] = [model, *optimizers]
    first = 0
    if saved := workspace.load(key):
        first, states = saved
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
        say(f"Resuming after step {first:,}")
    model.train()
    began, losses = time.monotonic(), []
    for step in range(first, steps):
        share = min((step + 1) / (_WARM_UP * steps), 1, (steps - step) / (_DECAY * steps))
        torch.manual_seed(step)
        loss = loss_at(step)
        loss.backward()
        losses.append(loss.item())
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = rate * share
            optimizer.step()
            optimizer.zero_grad()
        if (done := step + 1) % _SAVE_EVERY == 0 or done == steps:
            workspace.save(key, (done, [part.state_dict() for part in parts]))
            minutes = (time.monotonic() - began) / (done - first) * (steps - done) / 60
            mean = sum(losses) / len(losses)
            say(f"Step {done:,} of {steps:,}: loss {mean:.4f}, about {minutes:.0f} min to go")
            losses.clear()
    model.eval()
