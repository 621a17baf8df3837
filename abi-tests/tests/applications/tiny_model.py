"""Writes a llama model of a few megabytes, with random weights, to the file that is named."""

import sys

import gguf
import numpy as np

BLOCKS, WIDTH, HIDDEN, HEADS, TOKENS = 4, 256, 512, 4, 512

writer = gguf.GGUFWriter(sys.argv[1], "llama")
writer.add_block_count(BLOCKS)
writer.add_context_length(1024)
writer.add_embedding_length(WIDTH)
writer.add_feed_forward_length(HIDDEN)
writer.add_head_count(HEADS)
writer.add_layer_norm_rms_eps(1e-5)
writer.add_vocab_size(TOKENS)
writer.add_tokenizer_model("no_vocab")
random = np.random.default_rng(1)


def matrix(name, rows, columns):
    weights = random.normal(0, 0.02, (rows, columns)).astype(np.float32)
    kind = gguf.GGMLQuantizationType.Q8_0
    writer.add_tensor(f"{name}.weight", gguf.quantize(weights, kind), raw_dtype=kind)


def norm(name):
    writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))


matrix("token_embd", TOKENS, WIDTH)
matrix("output", TOKENS, WIDTH)
norm("output_norm")
for block in range(BLOCKS):
    for part in ["q", "k", "v", "output"]:
        matrix(f"blk.{block}.attn_{part}", WIDTH, WIDTH)
    matrix(f"blk.{block}.ffn_gate", HIDDEN, WIDTH)
    matrix(f"blk.{block}.ffn_up", HIDDEN, WIDTH)
    matrix(f"blk.{block}.ffn_down", WIDTH, HIDDEN)
    norm(f"blk.{block}.attn_norm")
    norm(f"blk.{block}.ffn_norm")
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
