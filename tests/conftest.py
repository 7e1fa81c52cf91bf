import pytest
import torch
from hypothesis import settings

from lab.text.corpus import read_corpus

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)  # small tensors, and far faster when the other core is busy


@pytest.fixture(scope="session")
def shakespeare():
    return read_corpus()


@pytest.fixture(scope="session")
def distilgpt2_file():
    """Fetches a file of distilgpt2 from the model hub, or skips the test if the hub cannot be reached."""
    from huggingface_hub import hf_hub_download

    def fetch(name):
        try:
            return hf_hub_download("distilbert/distilgpt2", name)
        except Exception as error:  # the client raises many kinds, from several libraries
            pytest.skip(f"distilgpt2 could not be fetched from the model hub ({type(error).__name__})")

    return fetch
