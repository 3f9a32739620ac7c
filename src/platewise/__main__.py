from platewise.cli.app import main

main()
