"""`zoo lab`.

`pages` is what the browser shows. It keeps nothing, so a reload loses nothing: all state is in one `Lab`.
`work` is what runs in other processes, since no agent's code runs in the server's.
"""
