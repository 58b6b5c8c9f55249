from askalike.cli import main

main()
