"""Why a row got its prediction, and what each column does to predictions at large."""
