from vidspot.cli import main

main()
