"""Has this been asked before? Related-question search for forums and issue trackers."""
