"""Regions and change points, beside spreg and ruptures."""
