"""Price the same work under other settings. It is a model, so every saving has a low and a high figure."""
