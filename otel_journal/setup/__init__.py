"""Installing the hook, and checking that it works."""
