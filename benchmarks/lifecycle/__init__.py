"""A model month after month: refits, promotions and explanations."""
