"""Links boxes into tracks, and tracks into visits."""
