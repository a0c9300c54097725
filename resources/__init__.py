"""Examples, help, icons, templates and the installer recipe; installed as `poisscal_resources`."""
