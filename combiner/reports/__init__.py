"""Reports: tables in every format, figures, and the HTML page that holds them."""
