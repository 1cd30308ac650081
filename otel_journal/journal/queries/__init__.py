"""Questions put to the record, as plain data: which events, one whole session, its entries, and sums."""
