from costhull.cli._app import main

main()
