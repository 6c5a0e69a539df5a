"""The language server. `document` answers questions, and `server` speaks the protocol."""
