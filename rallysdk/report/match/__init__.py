"""What the report of one match says. The HTML and the PDF only count and draw it."""
