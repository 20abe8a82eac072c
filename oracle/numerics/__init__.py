"""Special functions, series and quadrature that keep their relative accuracy in float64."""
