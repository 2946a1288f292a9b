"""A JAX training loop. `leak` keeps the weights of every step."""
import jax
import jax.numpy as jnp

from common import mode, print_kept, steps

LEAKS = mode("ok", "leak") == "leak"


@jax.jit
def descend(weights, x):
    return weights - 0.01 * jax.grad(lambda w: jnp.tanh(x @ w).sum())(weights)


weights, x = jnp.ones((1024, 1024)), jnp.ones((64, 1024))
kept = []
for _ in steps():
    weights = descend(weights, x).block_until_ready()
    if LEAKS:
        kept.append(weights)
print_kept(kept)
