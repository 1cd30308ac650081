"""What the record means: shell commands, floors, review and skill counts. No I/O."""
