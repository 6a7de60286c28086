"""The language server. It compiles as `genc check` does, so it never runs `use python`."""
