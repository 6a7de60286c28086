"""From a syntax tree to a program: resolve, check, link and emit. No torch, no I/O."""
