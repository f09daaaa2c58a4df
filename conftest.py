"""Loads the plugin where no entry point does: in a checkout that is not installed."""

import pytest

from pycheck.plugin import hooks


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    if not pluginmanager.is_registered(hooks) and not pluginmanager.is_blocked("pycheck"):
        pluginmanager.register(hooks, "pycheck")
        hooks.pytest_load_initial_conftests(pluginmanager.get_plugin("pytestconfig"), parser)
