"""What every route shares: access, limits, errors as problem+json, logs, and the bodies of requests."""
