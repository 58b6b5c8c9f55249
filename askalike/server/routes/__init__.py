"""One file for each kind of caller: forums, search stacks, moderators, operators and browsers."""
