"""Running Tadoru: start-up checks, health, metrics, logs and backups."""
