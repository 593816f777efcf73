"""The routes of each screen. A module's `router` takes the library's `Workbench`."""
