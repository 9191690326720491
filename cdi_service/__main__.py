from cdi_service.cli import main

main()
