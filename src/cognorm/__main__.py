from cognorm.cli import main

main()
