"""Looking through a collection without a query."""
