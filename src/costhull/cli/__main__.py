from costhull.cli import main

main()
