"""Runs Home Assistant with only its MQTT integration. This is for Home Assistant's own Python.

Each line of standard input is JSON: null, or [domain, service, entity]. It is answered with every state.
"""

import asyncio
import json
import sys

from homeassistant import bootstrap, runner
from homeassistant.config_entries import ConfigEntry


async def main(folder: str, broker: dict[str, object]) -> None:
    bootstrap.DEFAULT_INTEGRATIONS.clear()  # no front end, discovery or analytics
    bootstrap.CRITICAL_INTEGRATIONS.clear()
    hass = await bootstrap.async_setup_hass(runner.RuntimeConfig(folder, skip_pip=True))
    await hass.async_start()
    if not hass.config_entries.async_entries("mqtt"):
        empty = {"options": {}, "unique_id": None, "discovery_keys": {}, "subentries_data": None}
        entry = ConfigEntry(
            domain="mqtt", title="MQTT", source="user", data=broker, version=2, minor_version=1, **empty
        )
        await hass.config_entries.async_add(entry)
    while line := await asyncio.to_thread(sys.stdin.readline):
        if call := json.loads(line):
            await hass.services.async_call(call[0], call[1], {"entity_id": call[2]}, blocking=True)
        states = {state.entity_id: [state.state, dict(state.attributes)] for state in hass.states.async_all()}
        print(json.dumps(states, default=str), flush=True)
    await hass.async_stop()


asyncio.run(main(sys.argv[1], json.loads(sys.argv[2])))
