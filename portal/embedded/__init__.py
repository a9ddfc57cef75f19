"""Private Postgres and Valkey servers, for use when the operator names none."""
