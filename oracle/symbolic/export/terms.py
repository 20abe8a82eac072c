"""What total, within and between are called under each measure: in code, and in words."""

TERMS = {
    "entropy": {
        "total": "Total",
        "expected_entropy": "Expected entropy",
        "mutual_information": "Mutual information",
    },
    "variance": {
        "total": "Total",
        "within": "Variance within hypotheses",
        "between": "Variance between hypotheses",
    },
    "pairwise": {"total": "Total", "expected_entropy": "Expected entropy", "between": "Expected pairwise KL"},
}
