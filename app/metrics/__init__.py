"""What Prometheus scrapes: jobs as Postgres has them, and the requests of this API process."""
