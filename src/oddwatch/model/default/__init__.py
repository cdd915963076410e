"""The default method: every cue as a surprise for its place."""
