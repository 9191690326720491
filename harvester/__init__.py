"""A CSW, folder or zip in; raw records out. No database."""
