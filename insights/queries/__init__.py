"""Every figure that is shown. A query takes a viewer, and reaches rows only through `visible`."""
