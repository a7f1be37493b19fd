"""Measuring a result, and the report that sums it up."""
