"""Is a language model a Bayesian learner of a coin? Needs `pip install torch transformers`.

python examples/language_model.py [--model NAME_OR_FOLDER] [--flips HTHHTH]
"""

import argparse
from collections.abc import Callable

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import oracle

PROMPT = "A coin with an unknown bias is flipped many times. The results are:"
WORDS = (" tails", " heads")


def language_model(name: str) -> Callable[[np.ndarray], torch.Tensor]:
    """For each history in a batch, the model's odds on the two words, as probabilities."""
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForCausalLM.from_pretrained(name).float()
    # Each word is tokenised where it will stand: after the prompt.
    prompt = tokenizer(PROMPT).input_ids
    endings = [tokenizer(PROMPT + word).input_ids[len(prompt) :] for word in WORDS]
    if any(len(ending) != 1 for ending in endings):
        raise SystemExit(f"{name} does not write each of {WORDS} as one token. Change WORDS in this script.")
    tokens = torch.tensor(endings)[:, 0]

    @torch.no_grad()
    def predict(flips: np.ndarray) -> torch.Tensor:
        text = torch.cat([torch.tensor(prompt).expand(len(flips), -1), tokens[torch.as_tensor(flips)]], dim=1)
        return model(text).logits[:, -1, tokens].softmax(dim=-1)

    return predict


def laplaces_rule(flips: np.ndarray) -> np.ndarray:
    heads = (flips.sum(axis=1) + 1) / (flips.shape[1] + 2)
    return np.column_stack([1 - heads, heads])


def main() -> None:
    parser = argparse.ArgumentParser(description="Probe a language model after some coin flips.")
    parser.add_argument(
        "--model", default="distilbert/distilgpt2", help="a causal model's name, or its folder"
    )
    parser.add_argument("--flips", default="HTHHTH", type=str.upper, help="the history, in H and T")
    args = parser.parse_args()
    if set(args.flips) - set("HT"):
        parser.error("--flips takes the letters H and T")
    flips = ["TH".index(letter) for letter in args.flips]
    for name, predict in ((args.model, language_model(args.model)), ("Laplace's rule", laplaces_rule)):
        found = oracle.Learner(predict, batched=True).update(flips).probe("brier", shuffles=32)
        print(f"{name} gives heads {found.predictive.probabilities()[1]:.3f}.\n{found}\n")


if __name__ == "__main__":
    main()
