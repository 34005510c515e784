"""What a finished run shows of itself: its verdict, its pictures and report.html."""
