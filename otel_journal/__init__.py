"""What coding agents did and why."""

__version__ = "0.1.0"
