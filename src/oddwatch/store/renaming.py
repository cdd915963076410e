"""Events, frame results and what was learned name their sources, so a renamed file is renamed in them too."""

import json
from collections.abc import Mapping
from typing import Any


def renamed(data: bytes, names: Mapping[str, str]) -> bytes:
    """JSON in which each `source` that is a key of `names` is replaced. Two may change places."""

    def rename(record: dict[str, Any]) -> dict[str, Any]:
        return record | {"source": names[record["source"]]} if record.get("source") in names else record

    return json.dumps(json.loads(data, object_hook=rename)).encode() if names else data
