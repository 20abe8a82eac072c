"""What users bring and take away: tables, arrays and typed formulas."""
