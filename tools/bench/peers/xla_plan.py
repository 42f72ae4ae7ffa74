"""Prints the bytes of temporaries and results that XLA plans for a workload, on the CPU."""

import sys

import jax
from workloads_jax import WORKLOADS


def main() -> None:
    name = sys.argv[1].removesuffix("_donated")
    step, shapes = WORKLOADS[name]("full")
    jitted = jax.jit(step, donate_argnums=() if name == sys.argv[1] else 0)
    plan = jitted.lower(*shapes).compile().memory_analysis()
    print(plan.temp_size_in_bytes + plan.output_size_in_bytes - plan.alias_size_in_bytes)


if __name__ == "__main__":
    main()
