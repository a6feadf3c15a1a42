"""Skip a test only if the Hugging Face hub refuses its model or cannot be reached."""

import httpx2
import pytest
from huggingface_hub import get_hf_file_metadata, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled

REFUSED = "the hub refuses"
_REFUSALS = (401, 403, 404)


def require_model(name):
    """Ask the hub for the model's config. Any other error than these fails the test."""
    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json"))
    except HfHubHTTPError as error:
        if error.response.status_code not in _REFUSALS:
            raise
        pytest.skip(f"{REFUSED} {name} with status {error.response.status_code}")
    except (httpx2.TransportError, OfflineModeIsEnabled) as error:
        pytest.skip(f"the hub cannot be reached: {error}")
