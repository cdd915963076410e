"""How a stateful part hands over what it knows, to be saved."""

from typing import Any

State = dict[str, Any]
"""Names to numeric arrays, JSON values, further states or lists of states.

A part with `state()` also has `restore(state)`, after which it goes on exactly as it would have.
"""
