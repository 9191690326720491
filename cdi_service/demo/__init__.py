"""Two example data centres, taken through the whole path."""
