"""One colour for each quantity, in formulas, charts and sentences alike."""

# After Okabe and Ito's colour-blind-safe set, moved to a lightness that reads on white and on near-black.
COLOURS = {
    "expected_entropy": "#d96408",
    "mutual_information": "#2681cc",
    "total": "#009670",
    "error": "#c7569b",
    "truth": "#80848f",
    "data": "#97917f",
    # For alternatives that are no quantity: priors, rules, classes.
    "a": "#8468e0",
    "b": "#b38b00",
    "c": "#1a9fb0",
    "d": "#d9485f",
    "e": "#6f9426",
}
SERIES = ("a", "b", "c", "d", "e")
