"""From scored frames to events: linking, reasons, zones and lessons."""
