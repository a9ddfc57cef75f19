"""Change sets. Every way in plans one, and `applying` applies it."""
