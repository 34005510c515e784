"""One file for each command of `zoo`.

A file's docstring is its line in `zoo --help`. `add_flags(parser)` declares its flags, and `run(**flags)`
does the work and may return an exit status. A command whose flags depend on its first word has
`main(words, parser)` instead. Import slow libraries inside the functions, so that `--help` stays quick.
"""
