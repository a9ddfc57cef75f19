"""Every write but publishing text: folders, grants, withdrawals, moves and guides."""
