"""One module for each detector: pure functions, with no Django. `registry` lists them."""
