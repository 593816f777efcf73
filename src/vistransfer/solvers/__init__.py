"""Private: numerical solvers. Arrays in, arrays out."""
