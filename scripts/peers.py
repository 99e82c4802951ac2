"""Times JAX and PyTorch on the work that `diffuse train` and `diffuse sample` do.

The work, all in float32: sine and cosine features of the point and of the noise level
(--inputs of them in all), --depth hidden layers of --width with SiLU, a 2-D head.
A training step draws a batch, t and noise, takes the v loss, clips the gradient,
and updates Adam and the EMA. A sampling step is one ancestral update of all points.
Start-up and compilation are left out, which favours the peers.

Prints one JSON object: microseconds a training step, nanoseconds a point-step.
"""

import argparse
import json
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

TIMESTEPS = 1000
ANGLES = np.linspace(0, 1, TIMESTEPS + 1) * (math.pi / 2 - 1e-3)
ALPHA, SIGMA = np.cos(ANGLES).astype("f"), np.sin(ANGLES).astype("f")


def best_seconds(run: Callable[[], object], repeats: int = 3) -> float:
    run()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def fixtures(a: argparse.Namespace) -> tuple[Any, Any, Any]:
    rng = np.random.default_rng(0)
    sizes = [a.inputs] + [a.width] * a.depth + [2]
    layers = [((rng.normal(size=(i, o)) / math.sqrt(i)).astype("f"), np.zeros(o, "f")) for i, o in zip(sizes, sizes[1:])]
    frequencies = rng.normal(size=(3, a.inputs // 2)).astype("f")
    return layers, frequencies, rng.normal(size=(100_000, 2)).astype("f")


def with_jax(a: argparse.Namespace) -> tuple[float, float]:
    import jax
    import jax.numpy as jnp
    import optax

    layers, frequencies, data = jax.tree.map(jnp.asarray, fixtures(a))
    alpha, sigma = jnp.asarray(ALPHA), jnp.asarray(SIGMA)
    adam = optax.chain(optax.clip_by_global_norm(1.0), optax.adam(1e-3))

    def predict(layers: Any, x: Any, t: Any) -> Any:
        phase = jnp.concatenate([x, t[:, None] / TIMESTEPS], 1) @ frequencies
        h = jnp.concatenate([jnp.sin(phase), jnp.cos(phase)], 1)
        for w, b in layers[:-1]:
            h = jax.nn.silu(h @ w + b)
        return h @ layers[-1][0] + layers[-1][1]

    def loss(layers: Any, key: Any) -> Any:
        k1, k2, k3 = jax.random.split(key, 3)
        x0 = data[jax.random.randint(k1, (a.batch,), 0, len(data))]
        t = jax.random.randint(k2, (a.batch,), 1, TIMESTEPS + 1)
        eps = jax.random.normal(k3, x0.shape)
        al, si = alpha[t, None], sigma[t, None]
        return jnp.mean((predict(layers, al * x0 + si * eps, t) - (al * eps - si * x0)) ** 2)

    def train_step(state: Any, key: Any) -> Any:
        layers, moments, ema = state
        value, grads = jax.value_and_grad(loss)(layers, key)
        updates, moments = adam.update(grads, moments)
        layers = optax.apply_updates(layers, updates)
        return (layers, moments, optax.incremental_update(layers, ema, 1e-3)), value

    def sample_step(x: Any, step: Any) -> Any:
        t, key = step
        v = predict(layers, x, jnp.full(len(x), t))
        x0, eps = alpha[t] * x - sigma[t] * v, sigma[t] * x + alpha[t] * v
        noise = jax.random.normal(key, x.shape)
        return alpha[t - 1] * x0 + sigma[t - 1] * (0.8 * eps + 0.6 * noise), None

    key = jax.random.key(0)
    state = (layers, adam.init(layers), layers)
    times = jnp.arange(a.sample_steps, 0, -1)
    train = jax.jit(lambda s: jax.lax.scan(train_step, s, jax.random.split(key, a.steps)))
    steps = (times, jax.random.split(key, a.sample_steps))
    sample = jax.jit(lambda x: jax.lax.scan(sample_step, x, steps)[0])
    start = jax.random.normal(key, (a.points, 2))
    return (
        best_seconds(lambda: jax.block_until_ready(train(state))),
        best_seconds(lambda: jax.block_until_ready(sample(start))),
    )


def with_torch(a: argparse.Namespace) -> tuple[float, float]:
    import torch

    layers, frequencies, data = fixtures(a)
    params = [torch.tensor(p, requires_grad=True) for layer in layers for p in layer]
    ema = [p.detach().clone() for p in params]
    frequencies, data, alpha, sigma = map(torch.tensor, (frequencies, data, ALPHA, SIGMA))
    adam = torch.optim.Adam(params, 1e-3, fused=True)

    def predict(x: Any, t: Any) -> Any:
        phase = torch.cat([x, t[:, None] / TIMESTEPS], 1) @ frequencies
        h = torch.cat([phase.sin(), phase.cos()], 1)
        for w, b in zip(params[:-2:2], params[1:-2:2]):
            h = torch.nn.functional.silu(torch.addmm(b, h, w))
        return torch.addmm(params[-1], h, params[-2])

    def train() -> None:
        for _ in range(a.steps):
            x0 = data[torch.randint(len(data), (a.batch,))]
            t = torch.randint(1, TIMESTEPS + 1, (a.batch,))
            eps = torch.randn_like(x0)
            al, si = alpha[t, None], sigma[t, None]
            adam.zero_grad()
            ((predict(al * x0 + si * eps, t) - (al * eps - si * x0)) ** 2).mean().backward()
            torch.nn.utils.clip_grad_norm_(params, 1.0, foreach=True)
            adam.step()
            with torch.no_grad():
                torch._foreach_lerp_(ema, params, 1e-3)

    @torch.no_grad()
    def sample() -> None:
        x = torch.randn(a.points, 2)
        for t in range(a.sample_steps, 0, -1):
            v = predict(x, torch.full((a.points,), t))
            x0, eps = alpha[t] * x - sigma[t] * v, sigma[t] * x + alpha[t] * v
            x = alpha[t - 1] * x0 + sigma[t - 1] * (0.8 * eps + 0.6 * torch.randn_like(x))

    return best_seconds(train), best_seconds(sample)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peer", choices=["jax", "torch"])
    defaults = dict(inputs=64, width=128, depth=4, batch=256, steps=300, points=4096, sample_steps=25)
    for name, value in defaults.items():
        parser.add_argument("--" + name.replace("_", "-"), type=int, default=value)
    a = parser.parse_args()
    train, sample = (with_jax if a.peer == "jax" else with_torch)(a)
    figures = {
        "train_us_per_step": round(train / a.steps * 1e6, 1),
        "sample_ns_per_point_step": round(sample / a.sample_steps / a.points * 1e9, 1),
    }
    print(json.dumps(vars(a) | figures))


if __name__ == "__main__":
    main()
