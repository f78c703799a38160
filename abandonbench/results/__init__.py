"""Per-run numbers to intervals, ranks and leaderboard entries."""
