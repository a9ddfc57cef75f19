"""What compliance reviewers see: walks, statistics and the audit log."""
