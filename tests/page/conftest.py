import pytest

from lab.page import _channel, text


@pytest.fixture
def shown(monkeypatch):
    """Collects what a page would display."""
    outputs = []
    for module in (_channel, text):
        monkeypatch.setattr(module, "display", lambda output, **_: outputs.append(output))
    return outputs
