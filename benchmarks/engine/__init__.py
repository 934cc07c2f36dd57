"""Every loss beside the squared one, and real graphs."""
