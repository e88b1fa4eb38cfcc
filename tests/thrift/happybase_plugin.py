"""A pytest plugin that supplies what happybase's suite, as published, lacks."""

import os

import pytest


def pytest_collection_modifyitems(items):
    for module in {item.module for item in items}:
        module.assert_raises = pytest.raises
        if hasattr(module, "connection_kwargs"):
            module.connection_kwargs.update(
                port=int(os.environ["HAPPYBASE_PORT"]), protocol=os.environ["HAPPYBASE_PROTOCOL"]
            )
