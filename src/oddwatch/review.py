"""Rebuilding a scan's report from Python."""

from oddwatch.app.review import ReviewSettings, build_report

__all__ = ["ReviewSettings", "build_report"]
