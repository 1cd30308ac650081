"""Made-up data for trying the product."""
