"""What an analyst should know before trusting a fit."""
