"""The service's own targets, over HTTP, each beside a yardstick that is measured in the same run."""
