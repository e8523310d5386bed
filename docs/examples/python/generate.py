"""Generates text greedily with a Hugging Face decoder and a cache of keys and values."""

import argparse

import tile
import torch
import transformers


def generate(step, prompt: torch.Tensor, cache, count: int) -> list[int]:
    """`step` is a model, compiled or not, and `cache` holds the tokens before `prompt`."""
    tokens = []
    for _ in range(count):
        output = step(prompt, cache=cache)
        prompt, cache = output.logits[:, -1:].argmax(-1), output.past_key_values
        tokens.append(int(prompt))
    return tokens


def compile_decoder(model, **options):
    """One kernel for any number of new tokens, after any number of old ones."""
    ids = torch.zeros((1, 3), dtype=torch.int64)
    cache = model(ids[:, :2], use_cache=True).past_key_values
    dynamic = [[1]] + [[2]] * (2 * len(cache.layers))
    step = tile.compile(model, ids, example_kwargs={"cache": cache}, dynamic=dynamic, **options)
    for layer in cache.layers:
        layer.keys, layer.values = layer.keys[:, :, :0], layer.values[:, :, :0]
    return step, cache


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The capital of France is")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name on the hub, or a folder")
    parser.add_argument("--tokens", type=int, default=20)
    flags = parser.parse_args()
    tokenizer = transformers.AutoTokenizer.from_pretrained(flags.model)
    model = transformers.AutoModelForCausalLM.from_pretrained(flags.model, dtype=torch.float32).eval()
    prompt = tokenizer(flags.prompt, return_tensors="pt").input_ids

    step, empty_cache = compile_decoder(model)
    tokens = generate(step, prompt, empty_cache, flags.tokens)
    print(flags.prompt + tokenizer.decode(tokens))
    if tokens != generate(model, prompt, None, flags.tokens):
        raise SystemExit("PyTorch gives other tokens.")
    print("PyTorch gives the same tokens.")


if __name__ == "__main__":
    main()
