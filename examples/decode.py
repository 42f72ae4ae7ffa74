#!/usr/bin/env python3
"""Generate text with a Llama model through devmem, from a static cache that is donated.

    pip install jax torch transformers
    examples/decode.py "The capital of France is"

One step is written in JAX, whose `donate_argnums` marks the cache. Each call writes one row of
each layer's keys and values, and gives the same arrays back. The tokens are compared with those
of transformers. The weights come from the Hugging Face hub, or from a folder.
"""

import argparse
import sys
import time
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch
import transformers
from workloads_jax import to_linalg

import devmem


def normalize(config: Any, x: Any, gain: Any) -> Any:
    return x * jax.lax.rsqrt((x * x).mean() + config.rms_norm_eps) * gain


def layer(config: Any, cache: Any, weights: Any, x: Any, at: Any) -> Any:
    groups, size = config.num_key_value_heads, config.head_dim
    angles = at * config.rope_parameters["rope_theta"] ** (-np.arange(0, size, 2) / size)
    cos, sin = jnp.cos(angles), jnp.sin(angles)

    def rotate(x: Any) -> Any:
        a, b = jnp.split(x, 2, -1)
        return jnp.concatenate([a * cos - b * sin, b * cos + a * sin], -1)

    h = normalize(config, x, weights["input_layernorm"])
    q, k, v = ((weights[f"self_attn.{name}_proj"] @ h).reshape(groups, -1, size) for name in "qkv")
    keys = jax.lax.dynamic_update_slice(cache[0], rotate(k), (0, at, 0))
    values = jax.lax.dynamic_update_slice(cache[1], v, (0, at, 0))
    scores = jnp.einsum("gqd,gkd->gqk", rotate(q), keys) * size**-0.5
    attention = jax.nn.softmax(jnp.where(jnp.arange(keys.shape[1]) <= at, scores, -jnp.inf))
    x += weights["self_attn.o_proj"] @ (attention @ values).ravel()
    h = normalize(config, x, weights["post_attention_layernorm"])
    gate, up = weights["mlp.gate_proj"] @ h, weights["mlp.up_proj"] @ h
    return (keys, values), x + weights["mlp.down_proj"] @ (jax.nn.silu(gate) * up)


def step(config: Any, caches: Any, weights: Any, token: Any, at: Any) -> Any:
    """Gives the caches with the token's keys and values at `at`, and the next token's logits."""
    table, layers, gain, head = weights
    # All layers call one function, which is compiled once.
    shared = jax.jit(partial(layer, config))
    x, updated = jax.lax.dynamic_index_in_dim(table, token, keepdims=False), []
    for cache, own in zip(caches, layers, strict=True):
        cache, x = shared(cache, own, x, at)
        updated.append(cache)
    return updated, head @ normalize(config, x, gain)


def get_weights(model: Any) -> Any:
    """Gives NumPy arrays that share the model's memory."""
    layers = [
        {name.removesuffix(".weight"): value for name, value in one.state_dict().items()}
        for one in model.model.layers
    ]
    weights = model.model.embed_tokens.weight, layers, model.model.norm.weight, model.lm_head.weight
    return jax.tree.map(lambda tensor: tensor.detach().numpy(), weights)


@dataclass
class Decoder:
    module: devmem.Module
    weights: list[Any]
    cache: list[Any]
    length: int = 0

    @classmethod
    def compile(cls, model: Any, capacity: int) -> "Decoder":
        config, weights = model.config, get_weights(model)
        shape = config.num_key_value_heads, capacity, config.head_dim
        cache = [
            (np.zeros(shape, np.float32), np.zeros(shape, np.float32))
            for _ in range(config.num_hidden_layers)
        ]
        jitted = jax.jit(partial(step, config), donate_argnums=0, keep_unused=True)
        program = to_linalg(jitted.lower(cache, weights, np.int32(0), np.int32(0)).as_text())
        module = devmem.compile(program)
        return cls(module, jax.tree.leaves(weights), jax.tree.leaves(cache))

    def feed(self, token: int) -> Any:
        """Appends a token, and gives the logits of the next."""
        if self.length == self.cache[0].shape[1]:
            raise ValueError("the cache is full")
        scalars = np.array(token, np.int32), np.array(self.length, np.int32)
        *self.cache, logits = self.module.forward(*self.cache, *self.weights, *scalars)
        self.length += 1
        return np.from_dlpack(logits)

    def generate(self, prompt: list[int], count: int) -> list[int]:
        for token in prompt[:-1]:
            self.feed(token)
        tokens = prompt[-1:]
        for _ in range(count):
            tokens.append(int(self.feed(tokens[-1]).argmax()))
        return tokens[1:]


def generate_with_transformers(model: Any, prompt: list[int], count: int) -> list[int]:
    """Like `Decoder.generate`, it is greedy, and goes on past the end of the text."""
    ids = torch.tensor([prompt])
    output = model.generate(
        ids,
        attention_mask=torch.ones_like(ids),
        max_new_tokens=count,
        do_sample=False,
        eos_token_id=None,
    )
    return list(output[0, len(prompt) :].tolist())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("prompt", nargs="?", default="The capital of France is")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M", help="a name or a folder")
    parser.add_argument("--tokens", type=int, default=32, help="how many to generate")
    parser.add_argument("--capacity", type=int, default=512, help="the tokens that the cache holds")
    options = parser.parse_args()

    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(options.model)
    prompt = tokenizer.encode(options.prompt)
    if not prompt or options.tokens < 1 or len(prompt) + options.tokens > options.capacity:
        parser.error("give a prompt and a number of tokens that together fit the capacity")
    model = transformers.LlamaForCausalLM.from_pretrained(options.model, dtype=torch.float32)

    start = time.perf_counter()
    decoder = Decoder.compile(model, options.capacity)
    compiled, arrays = time.perf_counter(), list(decoder.cache)
    tokens = decoder.generate(prompt, options.tokens)
    seconds = (time.perf_counter() - compiled) / decoder.length
    print(tokenizer.decode(prompt + tokens))
    print(f"\nCompiled in {compiled - start:.0f} s; a token takes {1000 * seconds:.0f} ms.")
    print(f"The cache has {sum(array.nbytes for array in arrays):,} bytes. {decoder.module.report}")

    if any(old is not new for old, new in zip(arrays, decoder.cache, strict=True)):
        sys.exit("The cache has moved.")
    if tokens != (expected := generate_with_transformers(model, prompt, options.tokens)):
        sys.exit(f"transformers gives other tokens: {tokenizer.decode(prompt + expected)}")
    print(f"All {len(tokens)} tokens match those of transformers.")


if __name__ == "__main__":
    main()
