from confscreen.cli.main import main

raise SystemExit(main())
