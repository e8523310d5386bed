"""Embeds sentences on a local Dask cluster. However they are divided, the bits are those of one call."""

import argparse
import itertools

import numpy as np
import tile


def compile_encoder(name: str, example: tuple[np.ndarray, np.ndarray]) -> tile.Kernel:
    """Only this needs PyTorch; the workers get a kernel, which takes NumPy's arrays."""
    import torch
    import transformers

    class Encoder(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = transformers.AutoModel.from_pretrained(name)

        def forward(self, ids, mask):
            states = self.model(ids, attention_mask=mask).last_hidden_state
            mean = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
            return torch.nn.functional.normalize(mean)

    return tile.compile(Encoder().eval(), *example, dynamic=[0]).kernel


def main() -> None:
    import transformers
    from distributed import Client

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", default="sentence-transformers/all-MiniLM-L6-v2", help="a name on the hub, or a folder"
    )
    flags = parser.parse_args()
    words = (
        ["A cat", "The old engineer", "Nobody"],
        ["sleeps", "counts the bits", "waits"],
        ["at home.", "in the rain."],
    )
    sentences = [" ".join(parts) for parts in itertools.product(*words)]
    # A sum's order depends on its length, so every batch is padded alike.
    tokens = transformers.AutoTokenizer.from_pretrained(flags.model)(
        sentences, padding=True, return_tensors="np"
    )
    ids, mask = tokens["input_ids"], tokens["attention_mask"]

    encode = compile_encoder(flags.model, (ids, mask))
    whole = encode(ids, mask)
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        on_workers = client.scatter(encode, broadcast=True, hash=False)
        for size in (1, 4, 7):
            batches = [(ids[i : i + size], mask[i : i + size]) for i in range(0, len(ids), size)]
            parts = client.gather(
                [client.submit(tile.Kernel.__call__, on_workers, *batch) for batch in batches]
            )
            if np.concatenate(parts).tobytes() != whole.tobytes():
                raise SystemExit(f"In batches of {size}, the bits differ.")
            print(f"{len(sentences)} sentences in batches of {size}: same bits as one call")


if __name__ == "__main__":
    main()
