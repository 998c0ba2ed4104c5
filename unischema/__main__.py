from unischema.cli import main

raise SystemExit(main())
