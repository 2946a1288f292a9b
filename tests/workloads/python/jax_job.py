"""A correct JAX training loop."""
import jax
import jax.numpy as jnp

from common import steps


@jax.jit
def descend(weights, x):
    return weights - 0.01 * jax.grad(lambda w: jnp.tanh(x @ w).sum())(weights)


weights, x = jnp.ones((1024, 1024)), jnp.ones((64, 1024))
for _ in steps():
    weights = descend(weights, x).block_until_ready()
