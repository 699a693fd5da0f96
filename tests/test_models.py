"""The networks compute what their publishers' code computes."""

import numpy as np
from footage import encode, numbered

from vidspot import Video
from vidspot.features import LOOK, dinov2, look, unit
from vidspot.features.models import weights_of


def test_the_int8_graph_agrees_with_transformers(farm):
    import torch
    from transformers import Dinov2Config, Dinov2Model

    config = Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    model = Dinov2Model.from_pretrained(weights_of(dinov2.REPOSITORY).parent, config=config).eval()
    pictures = [picture for _, picture in Video(farm[0]).thumbnails(np.array([0, farm[1][0]]), 140)]
    batch = (np.array(pictures) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.inference_mode():
        tokens = model(torch.from_numpy(batch).float().permute(0, 3, 1, 2)).last_hidden_state[:, 1:].numpy()
    cosines = look.scene(LOOK.compute(pictures)) @ unit(unit(tokens).mean(1)).T
    assert cosines.diagonal().min() > 0.98
    assert cosines[0, 1] < 0.9


def test_with_no_network_the_message_says_what_to_download_and_where(cli, farm, tmp_path):
    offline = {"VIDSPOT_MODELS": str(tmp_path / "models"), "VIDSPOT_CACHE": str(tmp_path / "c"), "HF_HUB_OFFLINE": "1"}
    [line] = cli("find", farm[0], "--at", "5", status=2, HF_HOME=str(tmp_path / "hub"), **offline).stderr.splitlines()
    assert "https://huggingface.co/facebook/dinov2-small/resolve/main/model.safetensors" in line
    place = tmp_path / line.split("save it as ")[1]
    place.parent.mkdir(parents=True, exist_ok=True)
    place.write_bytes(b"half a download")
    assert "is damaged" in cli("find", farm[0], "--at", "5", status=2, **offline).stderr
    place.write_bytes(weights_of(dinov2.REPOSITORY).read_bytes())
    assert "found 5 moments" in cli("find", farm[0], "--at", f"{farm[1][0]}f", **offline).stderr


def test_without_the_large_model_index_warns_and_does_the_rest(cli, tmp_path):
    small = weights_of(dinov2.REPOSITORY)
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / small.parent.name).symlink_to(small.parent)
    offline = {"VIDSPOT_MODELS": str(tmp_path / "models"), "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}
    video = encode(tmp_path / "a.mp4", numbered(20))
    warning, done = cli("index", video, **offline).stderr.splitlines()
    assert "not indexing for sentences" in warning
    assert done.startswith("Indexed")
    assert "siglip2" in cli("find", video, "--text", "a cow", status=2, **offline).stderr
