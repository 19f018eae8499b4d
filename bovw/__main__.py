from bovw.cli.main import main

main()
