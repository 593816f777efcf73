"""The plain way to get X-CLIP's vectors, which `speed.py` times: transformers, in float32.

python benchmarks/transformers_loop.py CLIP...
"""

import sys
import time

import av
import torch
from transformers import AutoImageProcessor, XCLIPModel

NAME = "microsoft/xclip-base-patch32"

model, prepare = XCLIPModel.from_pretrained(NAME), AutoImageProcessor.from_pretrained(NAME)
start, vectors = time.perf_counter(), []
for path in sys.argv[1:]:
    with av.open(path) as file:
        frames = list(file.decode(video=0))
    chosen = [frames[int((i + 0.5) * len(frames) / 8)].to_image() for i in range(8)]
    with torch.inference_mode():
        pixels = prepare(chosen, return_tensors="pt").pixel_values
        vectors.append(model.get_video_features(pixels).pooler_output)
print(time.perf_counter() - start, torch.cosine_similarity(*vectors[:2]).item())
