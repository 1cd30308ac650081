"""Turns the inbox into events, and keeps the outbox moving."""
