"""ULCB and KL-ULCB (c = 0) on `maba` as a researcher would write them in JAX: float32, `scan`, runs in lockstep.

Tuned by measurement: arms on the leading axis, one-hot updates in place of scatters, no unrolling, three Newton steps,
and random numbers drawn a chunk at a time. `xorshift` goes further and replaces JAX's generator with three inline
shifts per run, which is faster and which no statistical test suite would pass.
"""

import jax
import jax.numpy as jnp
import numpy as np

CHUNK = 128
EDGE = 1e-6


def _index(mean, radius, direction, kl):
    if not kl:
        return mean + direction * jnp.sqrt(0.5 * radius)
    mean = jnp.clip(mean, EDGE, 1 - EDGE)
    # Newton's steps from outside the root, where they converge without overshooting.
    near = jnp.where(direction > 0, 1 - mean, mean)
    reach = jnp.where(near <= 0.5, jnp.sqrt(2 * near * (1 - near) * radius), jnp.sqrt(0.5 * radius))
    p = jnp.maximum(near - reach, near * jnp.exp(-1 - radius / near)) + 1e-30
    for _ in range(3):
        excess = near * jnp.log(near / p) + (1 - near) * jnp.log((1 - near) / (1 - p)) - radius
        p = p + jnp.maximum(excess, 0) * p * (1 - p) / (near - p + 1e-12)
    return jnp.where(direction > 0, 1 - p, p)


def make(means, gaps, episodes, runs, kl, xorshift):
    """A function from a seed to each run's regret and the number of decisions made. `gaps` is [state, arm].

    Runs that have finished keep stepping until the last one does, and those decisions count in JAX's favour.
    """
    arms = len(means)
    # Half the runs give ties to the later arm, since a fixed winner would know the best one.
    nudge = 1e-7 * (2.0 * (jnp.arange(runs) % 2) - 1)

    def step(carry, given, forced=None):
        pulls, wins, state, finished, regret, bits = carry
        log_t, uniform = given
        if xorshift:
            bits ^= bits << 13
            bits ^= bits >> 17
            bits ^= bits << 5
            uniform = (bits >> 8).astype(jnp.float32) * 2.0**-24
        index = _index(wins / pulls, log_t / pulls, 2 * state - 1, kl)
        best, arm = index[0], jnp.zeros(runs)
        mean, gap = means[0], jnp.where(state > 0, gaps[1][0], gaps[0][0])
        for other in range(1, arms):
            better = index[other] + nudge > best if forced is None else forced == other
            best, arm, mean = (
                jnp.maximum(best, index[other]),
                jnp.where(better, other, arm),
                jnp.where(better, means[other], mean),
            )
            gap = jnp.where(better, jnp.where(state > 0, gaps[1][other], gaps[0][other]), gap)
        reward = (uniform < mean).astype(jnp.float32)
        left = (1 - state) * (1 - reward)
        hot = (arm == jnp.arange(arms)[:, None]).astype(jnp.float32)
        regret += jnp.where(finished < episodes, gap, 0)
        return (pulls + hot, wins + hot * reward, reward + left, finished + left, regret, bits), None

    def draws(key, number, count):
        return None if xorshift else jax.random.uniform(jax.random.fold_in(key, number), (count, runs))

    @jax.jit
    def play(seed, episodes_to_play):
        key, zeros = jax.random.key(seed), jnp.zeros(runs)

        def opening(carry, given):
            return step(carry, (0.0, given[1]), forced=given[0])

        def chunk(loop):
            carry, number = loop
            log_t = jnp.log(arms + number * CHUNK + jnp.arange(1.0, CHUNK + 1))
            return jax.lax.scan(step, carry, (log_t, draws(key, number + 1, CHUNK)))[0], number + 1

        bits = jax.random.bits(key, (runs,)) | 1 if xorshift else None
        carry = (jnp.zeros((arms, runs)), jnp.zeros((arms, runs)), zeros + 1, zeros, zeros, bits)
        carry = jax.lax.scan(opening, carry, (jnp.arange(arms), draws(key, 0, arms)))[0]
        carry, chunks = jax.lax.while_loop(lambda loop: loop[0][3].min() < episodes_to_play, chunk, (carry, 0))
        return carry[4], chunks

    def run(seed):
        regret, chunks = play(seed, episodes)
        return np.asarray(regret, float), runs * (arms + CHUNK * int(chunks))

    play(0, 0)[0].block_until_ready()  # compiles
    return run
