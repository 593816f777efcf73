from vistransfer.cli import main

main()
