"""askalike beside what users would pick instead, in one run on Titanium: `make bench`."""
